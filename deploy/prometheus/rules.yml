# docs/operations.md says what to do for each alert.
groups:
  - name: stream-nb
    interval: 1m  # the baselines count samples as minutes
    rules:
      - record: instance_stream:stream_nb_messages:rate5m
        expr: |
          sum by (job, instance, stream) (
               label_replace(rate(stream_nb_training_events_total[5m]), "stream", "training", "", "")
            or label_replace(rate(stream_nb_labelled_total[5m]), "stream", "posts", "", "")
            or label_replace(rate(stream_nb_abstained_total[5m]), "stream", "posts", "", "")
            or rate(stream_nb_rejected_total[5m])
            or rate(stream_nb_skipped_total[5m])
          )

      # These two drop the instance, so that a baseline outlives a process.
      - record: job:stream_nb_recent_accuracy_ratio:avg
        expr: |
          avg by (job) (
            stream_nb_recent_accuracy_ratio{job="stream-nb-trainer"}
            and stream_nb_recent_examples >= 500
          )
      - record: label:stream_nb_labelled:rate10m
        expr: sum by (label) (rate(stream_nb_labelled_total[10m]))

      - record: label:stream_nb_labelled:share10m
        expr: label:stream_nb_labelled:rate10m / scalar(sum(label:stream_nb_labelled:rate10m))
      # The day that ended an hour ago, for classes with an hour's history in it.
      - record: label:stream_nb_labelled:usual_share
        expr: |
          avg_over_time(label:stream_nb_labelled:rate10m[1d] offset 1h)
          / scalar(sum(avg_over_time(label:stream_nb_labelled:rate10m[1d] offset 1h)))
          and count_over_time(label:stream_nb_labelled:rate10m[1d] offset 1h) >= 60

      - alert: StreamNbDown
        # Discovery forgets a container that has stopped, so a job can also vanish.
        expr: |
          up{job=~"stream-nb-(trainer|labeller)"} == 0
          or absent(up{job="stream-nb-trainer"})
          or absent(up{job="stream-nb-labeller"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} does not answer."

      - alert: StreamNbBrokerUnreachable
        expr: stream_nb_broker_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Kafka."

      - alert: StreamNbLagging
        # In a topic, over a minute's work at the present rate; in a file, over 10 MB.
        expr: |
          (
            stream_nb_lag_messages > 100
            unless on (job, instance, stream)
            stream_nb_lag_messages <= on (job, instance, stream) 60 * instance_stream:stream_nb_messages:rate5m
          )
          or stream_nb_lag_bytes > 10e6
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is behind with {{ $labels.stream }}."

      - alert: StreamNbSnapshotStale
        # Not the snapshot's age: with nothing new to save, an old one is right.
        expr: stream_nb_unsaved_seconds > 600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not saved what it learned {{ $value | humanizeDuration }} ago."

      - alert: StreamNbSnapshotNotReceived
        expr: |
          stream_nb_snapshot_age_seconds{job="stream-nb-labeller"}
          - scalar(min(stream_nb_snapshot_age_seconds{job="stream-nb-trainer"})) > 600
        for: 5m  # the first snapshot after a quiet spell is far ahead, for a moment
        labels: {severity: warning}
        annotations:
          summary: "The snapshot of {{ $labels.instance }} is {{ $value | humanizeDuration }} older than the trainer's."

      - alert: StreamNbAccuracyFalling
        expr: |
          avg_over_time(job:stream_nb_recent_accuracy_ratio:avg[1d] offset 1h)
          - job:stream_nb_recent_accuracy_ratio:avg > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Accuracy is {{ $value | printf \"%.2f\" }} below the last day's mean."

      - alert: StreamNbRejections
        expr: |
          sum by (stream) (rate(stream_nb_rejected_total[5m]))
          / sum by (stream) (instance_stream:stream_nb_messages:rate5m) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.stream }} messages are rejected."

      - alert: StreamNbClassSpike
        # The class's odds have doubled: from 1% to 2%, 33% to 50%, or 60% to 75%. A share
        # of fewer than 100 posts in the ten minutes is too noisy to judge.
        expr: |
          label:stream_nb_labelled:share10m
          > 2 * label:stream_nb_labelled:usual_share / (1 + label:stream_nb_labelled:usual_share)
          and label:stream_nb_labelled:rate10m * 600 >= 100
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.label }} has risen to {{ $value | humanizePercentage }} of labels."
