# Prometheus rules for pgahead agent. Those with severity page mean that users are waiting now; a ticket can wait for the morning.
groups:
  - name: pgahead
    rules:
      - alert: PgaheadDiskAtLimit
        expr: pgahead_watch_finding_share{cause="disk-limit"} > 0.5 and ignoring (cause) pgahead_watch_active_sessions > 5
        for: 10m
        labels:
          severity: page
        annotations:
          summary: Sessions on {{ $labels.instance }} queue for a disk that is at its limit
          description: pgahead watch --history DIR --from 15min names the queries that read most.

      - alert: PgaheadLockQueue
        expr: rate(pgahead_watch_session_seconds_total{wait="locks"}[2m]) > 5
        for: 5m
        labels:
          severity: page
        annotations:
          summary: More than five sessions on {{ $labels.instance }} keep waiting for locks
          description: pgahead watch --history DIR --from 10min names the session at the head of the queue.

      # A pause, or recovery_min_apply_delay, is meant.
      - alert: PgaheadReplayFallsBehind
        expr: pgahead_watch_replay_lag_seconds > 300 unless ignoring (cause) pgahead_watch_finding_share{cause="replay-paused"} > 0
        for: 5m
        labels:
          severity: page
        annotations:
          summary: Replay on {{ $labels.instance }} is more than five minutes behind
          description: pgahead watch --history DIR --from 15min says what it waits for.

      - alert: PgaheadAgentImpaired
        expr: |
          count by (job, instance) (
            pgahead_agent_up == 0
            or increase(pgahead_agent_thread_restarts_total[1h]) > 2
            or pgahead_index_state{state="blind"} == 1
            or pgahead_watch_up == 0
            or pgahead_history_unwritten_minutes > 0
            or increase(pgahead_warm_saves_failed_total[20m]) > 0
            or (up == 0 and on (job, instance) max_over_time(pgahead_agent_up[1d]))
          )
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: The agent on {{ $labels.instance }} is down, or cannot do all of its work
          description: Its log says why.
