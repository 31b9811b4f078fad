# For promtool test rules. Each alert has an instance that must fire, and others that come close and must not.
rule_files:
  - ../../../../../../packaging/monitoring/alerts.yml
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'pgahead_watch_finding_share{instance="capped", cause="disk-limit"}', values: 0.9x20}
      - {series: 'pgahead_watch_active_sessions{instance="capped"}', values: 20x20}
      - {series: 'pgahead_watch_finding_share{instance="lone-backup", cause="disk-limit"}', values: 0.9x20}
      - {series: 'pgahead_watch_active_sessions{instance="lone-backup"}', values: 1x20}
      - {series: 'pgahead_watch_finding_share{instance="brief", cause="disk-limit"}', values: 0x10 0.9x10}
      - {series: 'pgahead_watch_active_sessions{instance="brief"}', values: 20x20}
      - {series: 'pgahead_watch_finding_share{instance="other-cause", cause="single-reads"}', values: 0.9x20}
      - {series: 'pgahead_watch_active_sessions{instance="other-cause"}', values: 20x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PgaheadDiskAtLimit
        exp_alerts:
          - exp_labels: {instance: capped, cause: disk-limit, severity: page}
            exp_annotations:
              summary: Sessions on capped queue for a disk that is at its limit
              description: pgahead watch --history DIR --from 15min names the queries that read most.

  - interval: 1m
    input_series:
      - {series: 'pgahead_watch_session_seconds_total{instance="queue", wait="locks"}', values: 0+600x20}
      - {series: 'pgahead_watch_session_seconds_total{instance="contended", wait="locks"}', values: 0+120x20}
      - {series: 'pgahead_watch_session_seconds_total{instance="contended", wait="cpu"}', values: 0+600x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: PgaheadLockQueue
        exp_alerts:
          - exp_labels: {instance: queue, wait: locks, severity: page}
            exp_annotations:
              summary: More than five sessions on queue keep waiting for locks
              description: pgahead watch --history DIR --from 10min names the session at the head of the queue.

  - interval: 1m
    input_series:
      - {series: 'pgahead_watch_replay_lag_seconds{instance="behind"}', values: 0+60x20}
      - {series: 'pgahead_watch_finding_share{instance="behind", cause="replay-paused"}', values: 0x20}
      - {series: 'pgahead_watch_replay_lag_seconds{instance="delayed"}', values: 3600x20}
      - {series: 'pgahead_watch_finding_share{instance="delayed", cause="replay-paused"}', values: 1x20}
      - {series: 'pgahead_watch_replay_lag_seconds{instance="near"}', values: 100x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PgaheadReplayFallsBehind
        exp_alerts:
          - exp_labels: {instance: behind, severity: page}
            exp_annotations:
              summary: Replay on behind is more than five minutes behind
              description: pgahead watch --history DIR --from 15min says what it waits for.

  - interval: 1m
    input_series:
      - {series: 'pgahead_index_state{job="j", instance="blind", state="blind"}', values: 1x60}
      - {series: 'pgahead_history_unwritten_minutes{job="j", instance="full"}', values: 0+1x60}
      - {series: 'pgahead_agent_up{job="j", instance="gone", duty="index"}', values: 1x5 stale}
      - {series: 'up{job="j", instance="gone"}', values: 1x5 0x55}
      - {series: 'up{job="j", instance="no-agent"}', values: 0x60}
      - {series: 'pgahead_agent_up{job="j", instance="well", duty="index"}', values: 1x60}
      - {series: 'pgahead_index_state{job="j", instance="well", state="blind"}', values: 0x60}
      - {series: 'pgahead_watch_up{job="j", instance="well"}', values: 1x40 0x2 1x20}
    alert_rule_test:
      - eval_time: 50m
        alertname: PgaheadAgentImpaired
        exp_alerts:
          - exp_labels: {job: j, instance: blind, severity: ticket}
            exp_annotations: {summary: 'The agent on blind is down, or cannot do all of its work', description: Its log says why.}
          - exp_labels: {job: j, instance: full, severity: ticket}
            exp_annotations: {summary: 'The agent on full is down, or cannot do all of its work', description: Its log says why.}
          - exp_labels: {job: j, instance: gone, severity: ticket}
            exp_annotations: {summary: 'The agent on gone is down, or cannot do all of its work', description: Its log says why.}
