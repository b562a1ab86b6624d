- name: the three lists keep their fields, and nothing else
  params:
    jqPathExpressions: ".metadata.labels[some-company/some-label],.metadata.labels[some-company/another-label]"
    jsonPointers: "/spec/syncPolicy"
    managedFieldsManagers: "manager1,manager2"
  steps:
    - edit: {metadata: {labels: {some-company/some-label: hunter2}}, spec: {syncPolicy: {automated: {}}}}
      writes: 1
    - {by: manager1, edit: {metadata: {annotations: {note: kept}}}, writes: 1}
    - edit: {metadata: {labels: {stray: hunter2}}, spec: {source: {path: hunter2}}}
      want: {/metadata/labels: {some-company/some-label: hunter2}, /metadata/annotations/note: kept, /spec/syncPolicy: {automated: {}}, /spec/source/path: deploy}
      writes: 1
      event: 'Normal EditReverted shop .*"kubectl-edit" to "/metadata/labels/stray", "/spec/source/path" in shop-a'

- name: every source of rules adds to the others
  args: [--ignore-json-pointers=/metadata/labels/flag]
  env: [ARGOCD_APPLICATIONSET_CONTROLLER_IGNORE_JSON_POINTERS=/metadata/labels/replaced, "ARGOCD_APPLICATIONSET_CONTROLLER_IGNORE_RULES=jsonPointers: /metadata/labels/variable"]
  params: {jsonpointers: "[/metadata/labels/key /metadata/labels/helm]"}
  set:
    metadata: {annotations: {appset-ext/ignore-rules: "- {name: 'shop-*', jsonPointers: [/metadata/labels/annotation]}"}}
    spec: {ignoreApplicationDifferences: [{jsonPointers: [/metadata/labels/stock]}]}
  steps:
    - edit: {metadata: {labels: {flag: a, replaced: a, variable: a, key: a, helm: a, annotation: a, stock: a}}}
      want: {/metadata/labels: {flag: a, variable: a, key: a, helm: a, annotation: a, stock: a}}

- name: rules come and go without a restart, and are there before the first pass
  steps:
    - params: {jsonPointers: /spec/source/targetRevision}
    - {stop: true, edit: {spec: {source: {targetRevision: hotfix}}}, start: true, writes: 1}
    - template: {spec: {source: {targetRevision: v2}}}
      want: {/spec/source/targetRevision: hotfix}
      event: 'TemplateChangeHeldBack shop argocd-cmd-params-cm key \S+jsonPointers .* keeps "/spec/source/targetRevision" from following the template in shop-a'
    - {params: {onRuleRemoval: revert}, want: {/spec/source/targetRevision: v2}}

- name: a tag in a list outlives chart upgrades, strangers and restarts
  params: {managedFieldsManagers: updater}
  template: &chart {spec: {source: null, sources: [{repoURL: r, chart: shop, targetRevision: "1", helm: {parameters: [{name: tag, value: v1}]}}]}}
  steps:
    - stop: true
      by: updater
      edit: &bump [{op: add, path: /spec/sources/0/helm/parameters/0/value, value: hunter2}]
      template: [{op: add, path: /spec/sources/0/targetRevision, value: "2"}]
      start: true
      want: &both {/spec/sources/0/targetRevision: "2", /spec/sources/0/helm/parameters/0/value: hunter2}
      writes: 1
    - {edit: [{op: add, path: /spec/sources/0/targetRevision, value: stray}], want: *both}
    - {stop: true, start: true, want: *both, writes: 0}
    - {by: updater, edit: [{op: add, path: /spec/sources/0/helm/parameters/0/value, value: v1}]}
    - template: [{op: add, path: /spec/sources/0/helm/parameters/0/value, value: v2}]
      want: {/spec/sources/0/helm/parameters/0/value: v2}

- name: a ledger that someone removes or overwrites costs no edit
  params: {managedFieldsManagers: updater}
  template: *chart
  steps:
    - {by: updater, edit: *bump}
    - template: [{op: add, path: /spec/sources/0/targetRevision, value: "2"}]
    - {edit: {metadata: {annotations: null}}, want: *both, writes: 1}
    - edit: [{op: add, path: /metadata/annotations/appset-ext~1ledger, value: junk}, {op: add, path: /spec/sources/0/targetRevision, value: stray}]
      want: *both
    - {stop: true, edit: {metadata: {annotations: {appset-ext/ledger: '{"v":9}'}}}, start: true, want: *both, writes: 1}

- name: neither the template nor preservedFields reaches the ledger
  template: {metadata: {annotations: {appset-ext/ledger: forged, a: b}}}
  set: {spec: {preservedFields: {annotations: [appset-ext/ledger]}}}
  steps:
    - {edit: {metadata: {annotations: {appset-ext/ledger: forged}}}, want: {/metadata/annotations: {a: b}}}

- name: nulls and large numbers in kept values are written exactly
  params: {jsonPointers: /spec/sources/*/helm/valuesObject}
  template: *chart
  steps:
    - edit: [{op: add, path: /spec/sources/0/helm/valuesObject, value: &exact {limits: null, id: 9007199254740993, html: "<&>", "": [null]}}]
      writes: 1
    - template: [{op: add, path: /spec/sources/0/targetRevision, value: "2"}]
      want: {/spec/sources/0/targetRevision: "2", /spec/sources/0/helm/valuesObject: *exact}

- name: what normalizing hides causes no write loop
  params: {managedFieldsManagers: "*"}
  template: {spec: {syncPolicy: {}, source: {kustomize: {forceCommonLabels: true}, directory: {jsonnet: {}}}}}
  steps:
    - {edit: {spec: {syncPolicy: {syncOptions: []}, source: {helm: {}}}}, writes: 0}

- name: a manager's finalizer is kept beside the delete hooks
  params: {managedFieldsManagers: backup}
  steps:
    - by: argocd-application-controller
      edit: [{op: add, path: /metadata/finalizers/0, value: pre-delete-finalizer.argocd.argoproj.io/cleanup}]
      writes: 0
    - {by: backup, edit: [{op: add, path: /metadata/finalizers/-, value: example.com/backup}], writes: 1}
    - edit: [{op: add, path: /metadata/finalizers/-, value: example.com/stray}]
      want: {/metadata/finalizers: [resources-finalizer.argocd.argoproj.io, example.com/backup, pre-delete-finalizer.argocd.argoproj.io/cleanup]}

- name: a refresh by a trusted manager is no edit
  params: {managedFieldsManagers: argocd-server}
  steps:
    - {by: argocd-server, edit: {metadata: {annotations: {argocd.argoproj.io/refresh: normal}}}, writes: 0}

- name: a rule can read any part of the status
  params: {jqPathExpressions: 'select(any(.status.resources[]; .name == "busy")) | .spec.source.path'}
  steps:
    - edit: {status: {resources: [{name: busy}]}, spec: {source: {path: edited}}}
      want: {/spec/source/path: edited}
    - template: {spec: {source: {targetRevision: v2}}}
      want: {/spec/source/path: edited, /spec/source/targetRevision: v2, /status/resources: [{name: busy}]}
    - {edit: {status: {resources: [{name: idle}]}}, want: {/spec/source/path: deploy}}

- name: a set excepts global rules, but not enforced ones, and not when overrides are off
  params: &two {jsonPointers: /metadata/labels/team, rules: "{id: cost, enforced: true, jsonPointers: /metadata/labels/cost}"}
  steps:
    - edit: {metadata: {labels: {team: a, cost: b}}}
    - set: {metadata: {annotations: {appset-ext/except-global: /metadata/labels}}}
      want: {/metadata/labels: {cost: b}}
      event: Warning IgnoreRuleWarning shop .*refused. rule cost .* is enforced
    - params: {<<: *two, allowOverride: "false"}
    - {edit: {metadata: {labels: {team: a}}}, writes: 1, event: refused. allowOverride is false}

- name: a fight is named, with the rule that ends it
  steps:
    - &fight {by: "labeller[1]", edit: {metadata: {labels: {example.com/a: hunter2}}}, writes: 1}
    - *fight
    - <<: *fight
      event: 'Warning EditFight shop .*appset-ext/ignore-rules: \[{"jsonPointers":\["/metadata/labels/example.com~1a"\],"onlyWhenSetBy":\["labeller\\\\\[1\\\\\]"\]}\]'
    - set: {metadata: {annotations: {appset-ext/ignore-rules: '[{"jsonPointers":["/metadata/labels/example.com~1a"],"onlyWhenSetBy":["labeller\\[1\\]"]}]'}}}
    - {by: "labeller[1]", edit: {metadata: {labels: {example.com/a: hunter2}}}, want: {/metadata/labels/example.com~1a: hunter2}}

- name: RollingSync keeps neither auto-sync nor step labels, and a kept edit is no pending change
  args: [--enable-progressive-syncs]
  params: {jsonPointers: "/metadata/labels,/spec/syncPolicy,/spec/source/targetRevision"}
  template: {metadata: {labels: {env: dev}}, spec: {syncPolicy: {automated: {prune: true}}}}
  steps:
    - set: {spec: {strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [dev]}]}]}}}}
      want: {/spec/syncPolicy/automated: {enabled: false, prune: true}, /operation/sync/prune: true}
    - edit: {metadata: {labels: {env: prod, team: a}}, spec: {source: {targetRevision: hotfix}, syncPolicy: {automated: {enabled: true}}}}
      want: {/metadata/labels: {env: dev, team: a}, /spec/source/targetRevision: hotfix, /spec/syncPolicy/automated/enabled: false}
