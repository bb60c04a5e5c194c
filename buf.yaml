version: v2
modules:
  - path: proto/src/main/proto
  # What nodes store and send each other. No user compiles it, so only its bytes must stay readable.
  - path: node/src/main/proto
    lint:
      use: [MINIMAL]
    breaking:
      use: [WIRE]
lint:
  use: [STANDARD]
  # The contract names its services Scheduler and Admin.
  except: [SERVICE_SUFFIX]
breaking:
  use: [FILE]
