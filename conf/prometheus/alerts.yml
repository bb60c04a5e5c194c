# Alerts for a cluster that Prometheus scrapes as the job "belfry". docs/monitoring.md says what to
# do about each. For several clusters, give each a "cluster" label in its scrape settings.
groups:
  - name: belfry
    rules:
      - alert: BelfryNoLeader
        expr: max by (cluster) (belfry_leader) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: The cluster has no leader, so no job fires.

      - alert: BelfryNodeDown
        expr: up{job="belfry"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: BelfryNodeNotReady
        expr: belfry_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is not ready. Its /health/ready says why."

      - alert: BelfryMemberUnreachable
        expr: belfry_raft_members_reachable < belfry_raft_members and belfry_leader == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The leader cannot reach every member.

      - alert: BelfryFrequentElections
        expr: max by (cluster) (increase(belfry_raft_elections_total[15m])) > 6
        labels: { severity: warning }
        annotations:
          summary: The leader keeps changing.

      - alert: BelfryReplicaLagging
        expr: belfry_raft_replica_lag_entries > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.member }} is far behind the leader."

      - alert: BelfrySlowCommits
        expr: histogram_quantile(0.99, rate(belfry_raft_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Writes are slow to commit.

      - alert: BelfryClockSkew
        expr: abs(belfry_clock_skew_seconds) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The clocks of {{ $labels.instance }} and {{ $labels.member }} differ."

      - alert: BelfryQueueLagging
        expr: belfry_queue_lag_seconds > 60 unless belfry_queue_paused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Jobs in {{ $labels.queue }} wait for a consumer."

      - alert: BelfryQueuesNotCounted
        expr: avg_over_time(belfry_queues_counted[5m]) < 0.8 and belfry_leader == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The leader's metrics lack the queues.

      - alert: BelfryDeadJobs
        expr: belfry_pending_jobs{state="dead"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs have run out of attempts.

      - alert: BelfryRefusingCalls
        expr: >-
          sum by (cluster, instance) (
            rate(belfry_call_failures_total{code="RESOURCE_EXHAUSTED"}[5m])
            or rate(belfry_connections_refused_total[5m])
          ) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is turning work away."

      - alert: BelfryDiskLow
        expr: >-
          belfry_disk_free_bytes < 4 * belfry_disk_reserve_bytes
          or belfry_disk_free_bytes < 0.1 * belfry_disk_size_bytes
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is running out of disk."

      - alert: BelfryGarbageCollection
        expr: sum by (cluster, instance) (rate(jvm_gc_collection_seconds_total{job="belfry"}[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is short of heap."

      - alert: BelfryCertificateExpiring
        expr: belfry_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: { severity: warning }
        annotations:
          summary: "A certificate of {{ $labels.instance }} runs out within 30 days."
