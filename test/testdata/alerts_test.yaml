rule_files: [../../manifests/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: appset_ext_config_valid, values: 1x10 0x20}
      - {series: 'appset_ext_held_applications{name="shop"}', values: _x10 3x20}
      - {series: 'appset_ext_fights_total{manager="bot"}', values: 0x10 1+1x20}
      - {series: 'appset_ext_watch_up{resource="applications"}', values: 1x10 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="AppSetExtConfigInvalid"}', value: 1}
          - {labels: '{alertname="AppSetExtUpdatesHeld"}', value: 1}
          - {labels: '{alertname="AppSetExtEditFight"}', value: 1}
          - {labels: '{alertname="AppSetExtWatchDown"}', value: 1}
  - interval: 1m
    input_series:
      - {series: 'appset_ext_stranded_applications{name="shop"}', values: 1x1500}
      - {series: 'appset_ext_held_back_applications{name="shop"}', values: 1x1500}
      - {series: 'appset_ext_oldest_kept_edit_age_seconds{rule="pause"}', values: 2550000+60x1500}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 14m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1450m
        exp_samples:
          - {labels: '{alertname="AppSetExtEditsStranded"}', value: 1}
          - {labels: '{alertname="AppSetExtTemplateChangesHeldBack"}', value: 1}
          - {labels: '{alertname="AppSetExtOldKeptEdit"}', value: 1}
