groups:
  - name: appset-ext
    rules:
      - alert: AppSetExtConfigInvalid
        expr: appset_ext_config_valid == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The ignore rules in argocd-cmd-params-cm are invalid, or it was deleted.
          description: The last good rules last only until the controller restarts. The ConfigMap's events name the fault.
      - alert: AppSetExtWatchDown
        expr: appset_ext_watch_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The controller cannot watch {{ $labels.resource }}, and does not see them change.
          description: Its log has the API server's answer, under "cannot watch".
      - alert: AppSetExtUpdatesHeld
        expr: appset_ext_held_applications > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Updates to the Applications of {{ $labels.name }} are held.
          description: A rule is broken. The ApplicationSet's ErrorOccurred condition names it.
      - alert: AppSetExtEditFight
        expr: sum by (manager) (increase(appset_ext_fights_total[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Edits by {{ $labels.manager }} keep being reverted.
          description: An EditFight event on the ApplicationSet gives the rule that would end this.
