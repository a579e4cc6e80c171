# Prometheus alert rules for vmaf-monitor. Choose the score and the times for your service.
# Each alert has the labels `channel` and `rendition`, where the monitor has several.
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

      # The monitor has already waited for --alarm-after.
      - alert: VmafBlack
        expr: vmaf_alarm{input="distorted", alarm="black"} == 1
        annotations:
          summary: 'A feed at {{ $labels.instance }} is black'

      - alert: VmafFrozen
        expr: vmaf_alarm{input="distorted", alarm="frozen"} == 1
        annotations:
          summary: 'A feed at {{ $labels.instance }} is frozen'

      - alert: VmafBlocky
        expr: vmaf_alarm{input="distorted", alarm="blocky"} == 1
        annotations:
          summary: 'A feed at {{ $labels.instance }} is blocky'

      - alert: VmafBanding
        expr: vmaf_alarm{input="distorted", alarm="banding"} == 1
        annotations:
          summary: 'A feed at {{ $labels.instance }} shows banding'

      # A stall begins after a second without frames, which a hiccup can cause.
      - alert: VmafFeedStalled
        expr: vmaf_alarm{input="distorted", alarm="stalled"} == 1
        for: 5s
        annotations:
          summary: 'A feed at {{ $labels.instance }} sends no frames'

      - alert: VmafSourceFault
        expr: vmaf_alarm{input="reference"} == 1
        annotations:
          summary: 'A source at {{ $labels.instance }} has the fault "{{ $labels.alarm }}", which is not due to the encoder'

      - alert: VmafSourceDown
        expr: vmaf_feed_up{input="reference"} == 0
        for: 1m
        annotations:
          summary: 'A source at {{ $labels.instance }} is away'

      - alert: VmafThresholdFailed
        expr: vmaf_threshold_failed == 1
        annotations:
          summary: '{{ $labels.rule }} fails at {{ $labels.instance }}'

      - alert: VmafSkipping
        expr: rate(vmaf_frames_skipped_total[2m]) > 0
        for: 5m
        annotations:
          summary: 'vmaf-monitor at {{ $labels.instance }} cannot keep up, and leaves frames unscored'

      - alert: VmafMonitorDown
        expr: up{job="vmaf-monitor"} == 0
        for: 1m
        annotations:
          summary: 'vmaf-monitor at {{ $labels.instance }} does not answer'
