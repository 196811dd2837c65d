# A Prometheus rule file. The chart wraps it in a PrometheusRule, and narrows each metric, inside its braces, to the release.
groups:
  - name: slipway
    rules:
      - alert: SlipwayHasNoWorker
        expr: absent(slipway_build_info{})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Slipway worker is up. Runs wait until one is.
      - alert: SlipwayLeftResourcesBehind
        expr: sum by (workflow) (increase(slipway_leftovers_total{}[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.workflow }} could not remove or restore something. The run's error lists it."
      - alert: SlipwayRunFailed
        expr: sum by (workflow, outcome) (increase(slipway_runs_total{outcome=~"rolled_back|kept"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} failed or was cancelled after it began to write ({{ $labels.outcome }})."
      - alert: SlipwayRunWasHeld
        expr: sum by (workflow) (increase(slipway_holds_total{}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} was held for a retry or a rollback. `slipway list` shows whether it still is."
      - alert: SlipwayIsThrottled
        expr: sum(increase(slipway_throttled_total{}[5m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: A cloud has throttled the workers for 20 minutes. Run fewer clusters at once.
      - alert: SlipwayCredentialExpires
        expr: max by (target, credential) (slipway_credential_expiry_timestamp_seconds{}) - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.credential }} of {{ $labels.target }} expires within 14 days."
