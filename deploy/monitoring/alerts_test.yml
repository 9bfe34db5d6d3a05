rule_files: [alerts.yml]
evaluation_interval: 5s

tests:
  - name: the voters die, and the sequencer stalls
    interval: 1m
    input_series:
      - { series: 'up{job="sunbook", node="v0"}', values: 1 1 0x10 }
      - { series: 'up{job="sunbook", node="seq"}', values: 1x12 }
      - { series: 'sunbook_stalled_ms{node="seq"}', values: 0 0 6000x10 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 1m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="SunbookNodeDown"}', value: 1 }
          - { labels: '{alertname="SunbookFinalityStalled"}', value: 1 }

  - name: a node that catches up is no stalled venue, and an ordinary handoff no halt
    interval: 5s
    input_series:
      - { series: 'sunbook_stalled_ms{node="v1"}', values: 0x20 }
      - { series: 'sunbook_ready{node="v0"}', values: 0x20 }
      - { series: 'sunbook_stalled_ms{node="v0"}', values: 90000x20 }
      - { series: 'sunbook_handoff_held{node="v0"}', values: 1x20 }
      - { series: 'sunbook_window_ms{node="v1"}', values: 0x16 120 0x3 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[2m])', eval_time: 100s, exp_samples: [] }

  - name: the relayers stop, and one node is far behind
    interval: 1m
    input_series:
      - { series: 'sunbook_ready{node="v0"}', values: 1x4 }
      - { series: 'sunbook_chain_anchor_age_seconds{node="v0"}', values: 21500+60x4 }
      - { series: 'sunbook_ready{node="v1"}', values: 0x4 }
      - { series: 'sunbook_chain_anchor_age_seconds{node="v1"}', values: 9x4 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="SunbookAnchorOld"})', eval_time: 1m, exp_samples: [] }
      - { expr: 'count(ALERTS{alertname="SunbookAnchorOld"})', eval_time: 3m, exp_samples: [{ labels: "{}", value: 1 }] }
