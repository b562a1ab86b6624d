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
      - alert: AppSetExtEditsStranded
        expr: appset_ext_stranded_applications > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Applications of {{ $labels.name }} have edits whose rule is gone.
          description: List them with appset-ext kept --stranded. Mend the rule, or release them.
      - alert: AppSetExtTemplateChangesHeldBack
        expr: appset_ext_held_back_applications > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: A change to the template of {{ $labels.name }} has not reached all of its Applications for a day.
          description: List the kept fields in the way with appset-ext kept --held-back.
      - alert: AppSetExtOldKeptEdit
        expr: appset_ext_oldest_kept_edit_age_seconds > 30 * 24 * 3600
        labels:
          severity: info
        annotations:
          summary: The rule {{ $labels.rule }} has kept an edit for more than 30 days.
          description: List such edits with appset-ext kept --older-than 30d.
