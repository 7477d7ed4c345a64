# Daemons that share a database report the same totals, so those are combined with max, never sum.
groups:
  - name: michigo
    rules:
      - alert: MichigoDown
        expr: up{job="michigo"} == 0 or absent(up{job="michigo"}) or michigo_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The daemon cannot be scraped, or cannot reach its database. Check its log and the token.

      - alert: MichigoRestarting
        expr: changes(process_start_time_seconds{job="michigo"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: The daemon has restarted three times in half an hour. Its log says why.

      - alert: MichigoNoProgress
        expr: michigo_stalled_seconds > 60
        for: 4m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} stage has made no progress for five minutes. The log says why."

      - alert: MichigoInputStalled
        expr: max by (job) (rate(michigo_documents_total[15m])) == 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: No document has been read for an hour. Check the producer.

      - alert: MichigoRecordsSkipped
        # Any crawl is full of the reasons left out here. They count as records, but not as faults.
        expr: |
          max by (job) (sum without (reason) (rate(michigo_skipped_records_total{
            reason!~"other_language|no_text|http_status|not_a_page|duplicate_file|tombstone"}[15m])))
            > max by (job) (rate(michigo_documents_total[15m])
              + sum without (reason) (rate(michigo_skipped_records_total[15m]))) / 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the records cannot be read. `michigo stats` gives the reasons.

      - alert: MichigoUndefinedRatioHigh
        expr: |
          max by (job) (rate(michigo_undefined_tokens_total[30m]) / rate(michigo_tokens_total[30m])) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the tokens are in no dictionary. Check the input's language and encoding.

      - alert: MichigoBatchesSlow
        expr: rate(michigo_batch_seconds_sum[15m]) / rate(michigo_batch_seconds_count[15m]) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A batch takes over ten seconds on average. Check the database and the CPU.

      - alert: MichigoKafkaLagGrowing
        expr: |
          sum by (job, topic) (max without (instance) (michigo_kafka_lag_messages)) > 10000
            and sum by (job, topic) (deriv(michigo_kafka_lag_messages[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Messages arrive faster than they are read. Add workers, or daemons and partitions.
