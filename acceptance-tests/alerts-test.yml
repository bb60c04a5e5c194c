# For promtool. In each case all is well for 30 minutes, and then the one alert must fire.
rule_files: [../conf/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'belfry_leader{instance="a"}', values: 1x30 0x30 }
      - { series: 'belfry_leader{instance="b"}', values: 0x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryNoLeader"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'up{job="belfry"}', values: 1x30 0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryNodeDown"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_ready', values: 1x30 0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryNodeNotReady"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_raft_members_reachable', values: 3x30 2x30 }
      - { series: 'belfry_raft_members', values: 3x61 }
      - { series: 'belfry_leader', values: 1x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryMemberUnreachable"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_raft_elections_total', values: 1x30 1+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryFrequentElections"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_raft_replica_lag_entries', values: 5x30 20000x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryReplicaLagging"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_raft_commit_duration_seconds_bucket{le="0.25"}', values: 0+10x30 300x30 }
      - { series: 'belfry_raft_commit_duration_seconds_bucket{le="1.0"}', values: 0+10x61 }
      - { series: 'belfry_raft_commit_duration_seconds_bucket{le="+Inf"}', values: 0+10x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfrySlowCommits"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_clock_skew_seconds', values: 0.01x30 -0.4x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryClockSkew"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_queue_lag_seconds', values: 100x61 }
      - { series: 'belfry_queue_paused', values: 1x30 0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryQueueLagging"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_pending_jobs{state="dead"}', values: 0x30 1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryDeadJobs"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_call_failures_total{code="RESOURCE_EXHAUSTED"}', values: 3x30 3+9x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryRefusingCalls"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_disk_free_bytes', values: 500x30 30x30 }
      - { series: 'belfry_disk_reserve_bytes', values: 10x61 }
      - { series: 'belfry_disk_size_bytes', values: 1000x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryDiskLow"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'jvm_gc_collection_seconds_total{job="belfry"}', values: 0+1x30 30+30x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryGarbageCollection"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_certificate_expiry_timestamp_seconds', values: 2594400x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryCertificateExpiring"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'belfry_queues_counted', values: 1x30 0x30 }
      - { series: 'belfry_leader', values: 1x61 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 55m
        exp_samples: [{ labels: '{alertname="BelfryQueuesNotCounted"}', value: 1 }]
