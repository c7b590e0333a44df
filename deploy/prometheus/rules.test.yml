# promtool test rules rules.test.yml
# A check without exp_alerts means that the alert is quiet.
rule_files: [rules.yml]
tests:
  - name: a process that stays down is reported, and a restart is not
    interval: 1m
    input_series:
      - {series: 'up{job="stream-nb-trainer", instance="t"}', values: 1 0 0 1x10}
      - {series: 'up{job="stream-nb-labeller", instance="a"}', values: 1x4 0x10}
      - {series: 'up{job="another", instance="x"}', values: 0x15}
    alert_rule_test:
      - {alertname: StreamNbDown, eval_time: 2m}
      - alertname: StreamNbDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: stream-nb-labeller, instance: a, severity: critical}
            exp_annotations: {summary: stream-nb-labeller does not answer.}

  - name: one labeller may leave, but not all
    interval: 1m
    input_series:
      - {series: 'up{job="stream-nb-trainer", instance="t"}', values: 1x20}
      - {series: 'up{job="stream-nb-labeller", instance="a"}', values: 1 stale}
      - {series: 'up{job="stream-nb-labeller", instance="b"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: StreamNbDown, eval_time: 9m}
      - alertname: StreamNbDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {job: stream-nb-labeller, severity: critical}
            exp_annotations: {summary: stream-nb-labeller does not answer.}

  - name: an outage is reported, and a blip is not
    interval: 1m
    input_series:
      - {series: 'stream_nb_broker_up{instance="a"}', values: 1 0 1 1 0x5}
    alert_rule_test:
      - {alertname: StreamNbBrokerUnreachable, eval_time: 1m}
      - alertname: StreamNbBrokerUnreachable
        eval_time: 7m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a cannot reach Kafka.}

  - name: lag is judged against the rate of its own process and stream
    interval: 1m
    input_series:
      - {series: 'stream_nb_lag_messages{instance="fast", stream="posts"}', values: 50000x20}
      - {series: 'stream_nb_labelled_total{instance="fast", label="a"}', values: 0+30000x20}
      - {series: 'stream_nb_abstained_total{instance="fast", reason="r"}', values: 0+30000x20}
      - {series: 'stream_nb_lag_messages{instance="fast", stream="training"}', values: 500x20}
      - {series: 'stream_nb_training_events_total{instance="fast"}', values: 7x20}
      - {series: 'stream_nb_lag_messages{instance="slow", stream="posts"}', values: 50000x20}
      - {series: 'stream_nb_labelled_total{instance="slow", label="a"}', values: 0+6000x20}
      - {series: 'stream_nb_lag_messages{instance="idle", stream="posts"}', values: 3x20}
      - {series: 'stream_nb_lag_messages{instance="burst", stream="posts"}', values: 0x9 9000x5 0x9}
      - {series: 'stream_nb_lag_bytes{instance="file", stream="posts"}', values: 20000000x20}
      - {series: 'stream_nb_lag_bytes{instance="file", stream="training"}', values: 4000x20}
    alert_rule_test:
      - {alertname: StreamNbLagging, eval_time: 9m}
      - alertname: StreamNbLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: fast, stream: training, severity: warning}
            exp_annotations: {summary: fast is behind with training.}
          - exp_labels: {instance: slow, stream: posts, severity: warning}
            exp_annotations: {summary: slow is behind with posts.}
          - exp_labels: {instance: file, stream: posts, severity: warning}
            exp_annotations: {summary: file is behind with posts.}

  - name: an old snapshot is stale only while something is unsaved
    interval: 1m
    input_series:
      - {series: 'stream_nb_snapshot_age_seconds{instance="t"}', values: 0+60x60}
      - {series: 'stream_nb_unsaved_seconds{instance="t"}', values: 0x30 60+60x29}
    alert_rule_test:
      - {alertname: StreamNbSnapshotStale, eval_time: 35m}
      - alertname: StreamNbSnapshotStale
        eval_time: 45m
        exp_alerts:
          - exp_labels: {instance: t, severity: warning}
            exp_annotations: {summary: t has not saved what it learned 15m 0s ago.}

  - name: after a quiet hour, one labeller takes up the new snapshots and one does not
    interval: 1m
    input_series:
      - series: stream_nb_snapshot_age_seconds{job="stream-nb-trainer", instance="t"}
        values: 0+60x59 30x20
      - series: stream_nb_snapshot_age_seconds{job="stream-nb-labeller", instance="a"}
        values: 0+60x60 30x19
      - series: stream_nb_snapshot_age_seconds{job="stream-nb-labeller", instance="b"}
        values: 0+60x80
    alert_rule_test:
      - {alertname: StreamNbSnapshotNotReceived, eval_time: 60m}
      - alertname: StreamNbSnapshotNotReceived
        eval_time: 70m
        exp_alerts:
          - exp_labels: {job: stream-nb-labeller, instance: b, severity: warning}
            exp_annotations: {summary: The snapshot of b is 1h 9m 30s older than the trainer's.}

  - name: a fall in accuracy is reported across a restart, but not a dip or a few examples
    interval: 1m
    input_series:
      - series: stream_nb_recent_accuracy_ratio{job="stream-nb-trainer", instance="old"}
        values: 0.8x99 0.75x19 stale
      - series: stream_nb_recent_examples{job="stream-nb-trainer", instance="old"}
        values: 2000x119 stale
      - series: stream_nb_recent_accuracy_ratio{job="stream-nb-trainer", instance="new"}
        values: _x120 0.6x39
      - series: stream_nb_recent_examples{job="stream-nb-trainer", instance="new"}
        values: _x120 40x19 600x19
    alert_rule_test:
      - {alertname: StreamNbAccuracyFalling, eval_time: 119m}
      - {alertname: StreamNbAccuracyFalling, eval_time: 139m}
      - alertname: StreamNbAccuracyFalling
        eval_time: 158m
        exp_alerts:
          - exp_labels: {job: stream-nb-trainer, severity: warning}
            exp_annotations: {summary: Accuracy is 0.20 below the last day's mean.}

  - name: a stream that is all rejected is reported, and one in a hundred is not
    interval: 1m
    input_series:
      - {series: 'stream_nb_rejected_total{stream="training", reason="no_label"}', values: 0+9x20}
      - {series: 'stream_nb_rejected_total{stream="posts", reason="no_text"}', values: 0+10x20}
      - {series: 'stream_nb_labelled_total{label="a"}', values: 0+990x20}
    alert_rule_test:
      - {alertname: StreamNbRejections, eval_time: 5m}
      - alertname: StreamNbRejections
        eval_time: 15m
        exp_alerts:
          - exp_labels: {stream: training, severity: warning}
            exp_annotations: {summary: 100% of training messages are rejected.}

  - name: a rare class that rises is reported, and a rise in all traffic is not
    interval: 1m
    input_series:
      - {series: 'stream_nb_labelled_total{label="fine"}', values: 0+990x150 158400+9900x29 455000+9500x30}
      - {series: 'stream_nb_labelled_total{label="abuse"}', values: 0+10x150 1600+100x29 5000+500x30}
    alert_rule_test:
      - {alertname: StreamNbClassSpike, eval_time: 179m}
      - alertname: StreamNbClassSpike
        eval_time: 205m
        exp_alerts:
          - exp_labels: {label: abuse, severity: info}
            exp_annotations: {summary: abuse has risen to 5% of labels.}

  - name: the largest class can spike too
    interval: 1m
    input_series:
      - {series: 'stream_nb_labelled_total{label="negative"}', values: 0+600x150 90800+800x30}
      - {series: 'stream_nb_labelled_total{label="positive"}', values: 0+400x150 60200+200x30}
    alert_rule_test:
      - {alertname: StreamNbClassSpike, eval_time: 150m}
      - alertname: StreamNbClassSpike
        eval_time: 175m
        exp_alerts:
          - exp_labels: {label: negative, severity: info}
            exp_annotations: {summary: negative has risen to 80% of labels.}

  - name: neither a handful of posts nor a new class is a spike
    interval: 1m
    input_series:
      - {series: 'stream_nb_labelled_total{label="fine"}', values: 0+100x240}
      - {series: 'stream_nb_labelled_total{label="few"}', values: 0+1x150 158+8x90}
      - {series: 'stream_nb_labelled_total{label="new"}', values: _x130 0x9 50+50x100}
    alert_rule_test:
      - {alertname: StreamNbClassSpike, eval_time: 175m}
      - {alertname: StreamNbClassSpike, eval_time: 215m}
