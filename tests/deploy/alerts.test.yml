# For `promtool test rules`. Each case lists every alert that fires, so a false alarm fails it too.
rule_files: [../../deploy/alerts.yml]
tests:
  - name: two healthy daemons on one database, which has skipped 7% of the records
    interval: 1m
    input_series:
      - {series: 'up{job="michigo",instance="a"}', values: 1x90}
      - {series: 'process_start_time_seconds{job="michigo",instance="a"}', values: 1x80 2x10}
      - {series: 'michigo_documents_total{job="michigo",instance="a"}', values: 0+93x90}
      - {series: 'michigo_documents_total{job="michigo",instance="b"}', values: 0+93x90}
      - {series: 'michigo_skipped_records_total{job="michigo",instance="a",reason="x"}', values: 0+7x90}
      - {series: 'michigo_skipped_records_total{job="michigo",instance="b",reason="x"}', values: 0+7x90}
      - {series: 'michigo_tokens_total{job="michigo",instance="a"}', values: 0+100x90}
      - {series: 'michigo_undefined_tokens_total{job="michigo",instance="a"}', values: 0+5x90}
      - {series: 'michigo_batch_seconds_sum{job="michigo",instance="a"}', values: 0+30x90}
      - {series: 'michigo_batch_seconds_count{job="michigo",instance="a"}', values: 0+30x90}
      - {series: 'michigo_database_up{job="michigo",instance="a"}', values: 1x90}
      - {series: 'michigo_stalled_seconds{job="michigo",instance="a",stage="source"}', values: 5x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: down, but not for a short restart
    interval: 1m
    input_series:
      - {series: 'up{job="michigo"}', values: 1 0 0 0 1 0x10}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 12m, exp_samples: [{labels: '{alertname="MichigoDown"}', value: 1}]}

  - name: no target at all
    interval: 1m
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="MichigoDown"}', value: 1}]}

  - name: restarting
    interval: 1m
    input_series:
      - &up {series: 'up{job="michigo"}', values: 1x90}
      - {series: 'process_start_time_seconds{job="michigo"}', values: 1x4 2x4 3x4 4x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: []}
      - {expr: *firing, eval_time: 18m, exp_samples: [{labels: '{alertname="MichigoRestarting"}', value: 1}]}

  - name: stalled after ten minutes
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_documents_total{job="michigo"}', values: 0+10x10 100x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 60m, exp_samples: []}
      - {expr: *firing, eval_time: 75m, exp_samples: [{labels: '{alertname="MichigoInputStalled"}', value: 1}]}

  - name: skipped records add up over their reasons
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_documents_total{job="michigo"}', values: 0+86x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="x"}', values: 0+7x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="y"}', values: 0+7x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="MichigoRecordsSkipped"}', value: 1}]}

  - name: a crawl of which 4% is Japanese and 1% is damaged
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_documents_total{job="michigo"}', values: 0+4x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="other_language"}', values: 0+47x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="no_text"}', values: 0+12x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="http_status"}', values: 0+12x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="not_a_page"}', values: 0+12x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="duplicate_file"}', values: 0+12x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="invalid_http"}', values: 0+1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: a crawl of which 20% is damaged
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_documents_total{job="michigo"}', values: 0+4x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="other_language"}', values: 0+76x30}
      - {series: 'michigo_skipped_records_total{job="michigo",reason="invalid_http"}', values: 0+20x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="MichigoRecordsSkipped"}', value: 1}]}

  - name: one daemon makes no progress, first briefly, while another reads on
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_documents_total{job="michigo"}', values: 0+10x20}
      - {series: 'michigo_stalled_seconds{job="michigo",instance="a",stage="source"}', values: 0+60x3 0+60x16}
      - {series: 'michigo_stalled_seconds{job="michigo",instance="b",stage="source"}', values: 0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 11m, exp_samples: [{labels: '{alertname="MichigoNoProgress"}', value: 1}]}

  - name: the daemon answers, but its database does not
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_database_up{job="michigo"}', values: 1 0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="MichigoDown"}', value: 1}]}

  - name: garbled input
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_tokens_total{job="michigo"}', values: 0+100x40}
      - {series: 'michigo_undefined_tokens_total{job="michigo"}', values: 0+30x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="MichigoUndefinedRatioHigh"}', value: 1}]}

  - name: slow batches
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_batch_seconds_sum{job="michigo"}', values: 0+60x30}
      - {series: 'michigo_batch_seconds_count{job="michigo"}', values: 0+4x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="MichigoBatchesSlow"}', value: 1}]}

  - name: lag that grows, beside a backlog that shrinks
    interval: 1m
    input_series:
      - *up
      - {series: 'michigo_kafka_lag_messages{job="michigo",topic="a",partition="0"}', values: 20000+100x40}
      - {series: 'michigo_kafka_lag_messages{job="michigo",topic="b",partition="0"}', values: 90000-100x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="MichigoKafkaLagGrowing"}', value: 1}]}
