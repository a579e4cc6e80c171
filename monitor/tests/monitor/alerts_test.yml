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

  # One rendition has each fault in turn, and then its source goes black and away.
  - interval: 1m
    input_series:
      - {series: 'vmaf_alarm{input="distorted", alarm="black", rendition="a"}', values: 0 1 0x20}
      - {series: 'vmaf_alarm{input="distorted", alarm="frozen", rendition="a"}', values: 0 0 1 0x20}
      - {series: 'vmaf_alarm{input="distorted", alarm="blocky", rendition="a"}', values: 0 0 0 1 0x20}
      - {series: 'vmaf_alarm{input="distorted", alarm="banding", rendition="a"}', values: 0x3 1 0x20}
      - {series: 'vmaf_alarm{input="distorted", alarm="stalled", rendition="a"}', values: 0x4 1 0x20}
      - {series: 'vmaf_threshold_failed{rule="vmaf.p5 >= 70", rendition="a"}', values: 0x5 1 0x20}
      - {series: 'vmaf_alarm{input="reference", alarm="black"}', values: 0x6 1 0x20}
      - {series: 'vmaf_feed_up{input="reference"}', values: 1x7 0 0 1x20}
      - {series: 'vmaf_frames_skipped_total{rendition="a"}', values: 0x9 100+100x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="VmafBlack"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="VmafFrozen"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="VmafBlocky"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{alertname="VmafBanding"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m30s
        exp_samples: [{labels: '{alertname="VmafFeedStalled"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="VmafThresholdFailed"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples: [{labels: '{alertname="VmafSourceFault"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 9m30s
        exp_samples: [{labels: '{alertname="VmafSourceDown"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples: [{labels: '{alertname="VmafSkipping"}', value: 1}]
