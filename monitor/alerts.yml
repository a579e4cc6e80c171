# Prometheus alert rules for vmaf-monitor. Choose the score and the times for your service.
groups:
  - name: vmaf-monitor
    rules:
      - alert: VmafLow
        expr: rate(vmaf_score_sum[1m]) / rate(vmaf_score_count[1m]) < 80
        for: 1m
        annotations:
          summary: 'The mean VMAF at {{ $labels.instance }} is {{ $value | printf "%.1f" }}'

      # With no scores there is no mean, so the rule above is silent.
      - alert: VmafNotScoring
        expr: rate(vmaf_frames_scored_total[1m]) == 0
        for: 1m
        annotations:
          summary: 'A feed at {{ $labels.instance }} is away or frozen, or shows other pictures'

      - alert: VmafMonitorDown
        expr: up{job="vmaf-monitor"} == 0
        for: 1m
        annotations:
          summary: 'vmaf-monitor at {{ $labels.instance }} does not answer'
