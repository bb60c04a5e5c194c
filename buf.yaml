version: v2
modules:
  - path: proto/src/main/proto
lint:
  use: [STANDARD]
  # The contract names its services Scheduler and Admin.
  except: [SERVICE_SUFFIX]
breaking:
  use: [FILE]
