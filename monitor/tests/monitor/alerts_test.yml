# For `promtool test rules`: five good minutes, five of bad scores, five of none, and then no monitor.
rule_files: [../../alerts.yml]
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: vmaf_score_sum{instance="a"}
        values: 0+35625x20 735000+22500x19 1162500x19
      - series: vmaf_score_count{instance="a"}
        values: 0+375x40 15000x19
      - series: vmaf_frames_scored_total{instance="a"}
        values: 0+375x40 15000x19
      - series: up{instance="a", job="vmaf-monitor"}
        values: 1x60 0x20
    promql_expr_test:
      - expr: ALERTS
        eval_time: 5m
        exp_samples: []
    alert_rule_test:
      - alertname: VmafLow
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: a}
            exp_annotations: {summary: The mean VMAF at a is 60.0}
      - alertname: VmafNotScoring
        eval_time: 10m
        exp_alerts: []
      - alertname: VmafNotScoring
        eval_time: 13m
        exp_alerts:
          - exp_labels: {instance: a}
            exp_annotations: {summary: 'A feed at a is away or frozen, or shows other pictures'}
      - alertname: VmafMonitorDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {instance: a, job: vmaf-monitor}
            exp_annotations: {summary: vmaf-monitor at a does not answer}
