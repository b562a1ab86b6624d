# Stale write-backs
- name: a stale write-back keeps only its own change
  rule: &trust {managedFieldsManagers: [manager, argocd-server]}
  template: &helm {spec: {source: {helm: {parameters: [{name: tag, value: v1}, {name: replicas, value: "1"}]}}}}
  steps:
    - &v2 {template: {spec: {source: {targetRevision: v2}}}}
    - &stale {by: manager, edit: &old {spec: {source: {targetRevision: main, helm: {parameters: [{name: tag, value: v7}, {name: replicas, value: "1"}]}}}}, unseen: true}
    - want: &tag [{op: replace, path: /spec/source/helm/parameters/0/value, value: v7}]
- name: and so does one from before several updates, or from between them
  rule: *trust
  template: *helm
  steps:
    - *v2
    - template: {spec: {source: {targetRevision: v3, helm: {parameters: [{name: tag, value: v1}, {name: replicas, value: "5"}, {name: new, value: a}]}}}}
    - *stale
    - want: *tag
    - template: {spec: {source: {targetRevision: v4}}}
    - template: {spec: {source: {targetRevision: v5, path: next}}}
    - by: manager
      edit: [{op: replace, path: /spec/source/targetRevision, value: v4}, {op: remove, path: /spec/source/path}, {op: replace, path: /spec/source/helm/parameters/0/value, value: v8}]
      want: [{op: replace, path: /spec/source/helm/parameters/0/value, value: v8}]
- name: it may set a field of our update to something new
  rule: *trust
  template: *helm
  steps:
    - template: {spec: {source: {targetRevision: v2, helm: {parameters: [{name: tag, value: v2}, {name: replicas, value: "1"}]}}}}
    - *stale
    - want: *tag
- name: it does not undo a person's edit that was made meanwhile
  rule: *trust
  template: *helm
  steps:
    - {by: argocd-server, edit: [{op: replace, path: /spec/source/helm/parameters/1/value, value: "5"}]}
    - *v2
    - {by: argocd-server, edit: [&replicas {op: replace, path: /spec/source/helm/parameters/1/value, value: "9"}]}
    - by: manager
      edit: {spec: {source: {targetRevision: main, helm: {parameters: [{name: tag, value: v7}, {name: replicas, value: "5"}]}}}}
      want: [*replicas, {op: replace, path: /spec/source/helm/parameters/0/value, value: v7}]
- name: a person's write is taken as meant
  rule: *trust
  template: *helm
  steps:
    - *v2
    - {by: argocd-server, edit: *old, unseen: true}
    - want: &both [{op: replace, path: /spec/source/targetRevision, value: main}, {op: replace, path: /spec/source/helm/parameters/0/value, value: v7}]
- name: so is a write after 15 minutes
  rule: *trust
  template: *helm
  steps: [*v2, {wait: 15m, unseen: true}, *stale, {want: *both}]
- name: so is one that undoes only part of our update
  rule: *trust
  template: *helm
  steps: [{template: {spec: {source: {targetRevision: v2, path: next}}}}, *stale, {want: *both}]
- name: and one that only goes back
  rule: *trust
  steps: [*v2, {by: manager, edit: &main {spec: {source: {targetRevision: main}}}, want: *main}]

# Overwrites and removals
- name: a stranger's overwrite or removal goes back to the kept value
  rule: *trust
  template: *helm
  steps:
    - &bump {by: manager, edit: *tag}
    - {by: stranger, edit: [{op: replace, path: /spec/source/helm/parameters/0/value, value: v6}], want: *tag, ledger: '"by":"manager"'}
    - {by: stranger, edit: [{op: remove, path: /spec/source/helm/parameters/0}], want: *tag}
    - {by: stranger, edit: {spec: {source: {helm: null}}}, want: *tag}
    - {stop: true, by: stranger, edit: [{op: replace, path: /spec/source/helm/parameters/0/value, value: v6}], want: {}}
- name: and so does a change to an added element, or to a kept order
  rule: *trust
  template: {spec: {source: {helm: {valueFiles: [a, b, c]}}}}
  steps:
    - {by: manager, edit: &added {spec: {source: {helm: {valueFiles: [c, a, b], parameters: [{name: tag, value: v7}]}}}}}
    - {by: stranger, edit: {spec: {source: {helm: {valueFiles: [b, a, c], parameters: [{name: tag, value: v6, forceString: true}]}}}}, want: *added}
- name: unsetting ends an edit, and removing what was not edited is one
  rule: *trust
  template: *helm
  steps:
    - *bump
    - {by: argocd-server, edit: &unset [{op: remove, path: /spec/source/helm/parameters/0}], want: {}, end: the edit was unset}
    - {by: argocd-server, edit: *unset, want: *unset}
- name: unsetting the only parameter, which takes helm with it, ends the edit too
  rule: *trust
  template: {spec: {source: {helm: {parameters: [{name: tag, value: v1}]}}}}
  steps: [*bump, {by: argocd-server, edit: {spec: {source: {helm: null}}}, want: {}}]
- name: the template's value ends an edit, although the template moves on before a pass
  rule: *trust
  steps:
    - &pin {by: argocd-server, edit: &hotfix {spec: {source: {targetRevision: hotfix}}}}
    - {by: argocd-server, edit: *main, template: {spec: {source: {targetRevision: v2}}}, want: {}}

# onlyEdits
- name: a pause is kept, and resuming brings the template's policy back
  rule: &pause {jsonPointers: /spec/syncPolicy, onlyEdits: true}
  template: &auto {spec: {syncPolicy: {automated: {prune: true, selfHeal: true}}}}
  steps:
    - {by: argocd-server, edit: &none {spec: {syncPolicy: null}}, want: *none, ledger: '"fields":{"/spec/syncPolicy/automated":"[^"]*"},"by":"\(unknown\)"'}
    - {by: argocd-server, edit: {spec: {syncPolicy: {retry: {limit: 1}}}}, want: &retrying {spec: {syncPolicy: {automated: null, retry: {limit: 1}}}}}
    - {stop: true, template: {spec: {syncPolicy: {automated: {allowEmpty: true}, syncOptions: [A=b]}}}, want: *retrying, ledger: heldBack}
    - {by: argocd-server, edit: {spec: {syncPolicy: {automated: {}}}}, want: {spec: {syncPolicy: {retry: {limit: 1}}}}}
- name: a pause that is made while no controller runs is told from what the template adds
  rule: *pause
  template: *auto
  steps:
    - {stop: true, by: argocd-server, edit: *none, template: {spec: {syncPolicy: {syncOptions: [A=b]}}}, want: {spec: {syncPolicy: {automated: null}}}}
- name: the UI's pause is an edit, and the defaults that it spells out are none
  rule: *pause
  template: *auto
  steps:
    - {by: argocd-server, edit: &off {spec: {syncPolicy: {automated: {enabled: false}}}}, want: *off}
    - {template: {spec: {syncPolicy: {automated: {prune: null}}}}, want: *off}
    - {by: argocd-server, edit: {spec: {syncPolicy: {automated: {enabled: true, prune: false}}}}, want: {}}

# Ends
- name: an edit expires, counting from the latest one
  rule: {jsonPointers: /spec/source, expiresAfter: 4h}
  steps:
    - *pin
    - {wait: 3h, by: argocd-server, edit: &second {spec: {source: {targetRevision: second}}}, ledger: '"until":"2026-01-01T07:00:00Z"'}
    - {stop: true, wait: 3h59m, want: *second}
    - {wait: 1m, want: {}}
- name: an edit stays while any rule keeps it
  rule: [{jsonPointers: /spec/source, expiresAfter: 1h}, {id: long, managedFieldsManagers: argocd-server, expiresAfter: 2h}]
  steps: [*pin, {wait: 90m, want: *hotfix, ledger: '"rule":"long"'}, {wait: 30m, want: {}}]
- name: a rule that gains an expiry ends old edits, and strands none
  rule: {jsonPointers: /spec/source}
  steps: [*pin, {wait: 2h, rule: {jsonPointers: /spec/source, expiresAfter: 1h}, want: {}}]
- name: a pin ends when the template changes its field
  rule: {jsonPointers: /spec/source, untilTemplateChanges: true}
  steps: [*pin, {template: {spec: {source: {path: next}}}, want: *hotfix}, {stop: true, template: {spec: {source: {targetRevision: v2}}}, want: {}}]
- name: a release counts in the live list
  rule: {jsonPointers: /spec/source}
  template: *helm
  steps:
    - {by: someone, edit: {spec: {source: {helm: {parameters: [{name: a, value: b}, {name: tag, value: v7}, {name: replicas, value: "9"}]}}}}}
    - {by: someone, edit: {metadata: {annotations: {appset-ext/release: "/spec/source/helm/parameters/0/value\n/spec/source/helm/parameters/2"}}}, want: *tag}
- name: a notice never replaces the template's
  rule: {jsonPointers: /spec/source, notice: true}
  template: {metadata: {annotations: {notice.argocd.argoproj.io/content: deprecated}}}
  steps: [{<<: *pin, want: *hotfix}]

# When a rule goes
- name: a further edit that cost no write is stranded too
  rule: {jsonPointers: /spec/source}
  steps: [*pin, {by: argocd-server, edit: *second}, {stop: true, rule: [], want: *second, ledger: '"stranded":true'}]
- name: a stranded edit ends with the template's change, or with its expiry
  rule: {jsonPointers: /spec/source, expiresAfter: 1h}
  steps:
    - {by: someone, edit: {spec: {source: {targetRevision: hotfix, path: elsewhere}}}}
    - {rule: [], template: {spec: {source: {path: next}}}, want: *hotfix}
    - {wait: 1h, want: {}, ledger: ^$}
- name: what nobody edited follows the template at once
  rule: {jsonPointers: /spec/source}
  steps: [{<<: *v2, want: *main, ledger: '"by":"\(template\)".*heldBack'}, {rule: [], want: {}}]
- name: a rule that only no longer applies strands nothing
  rule: [{selector: env=dev, jsonPointers: /spec/source/path}, {jqPathExpressions: 'select(.metadata.labels.pins) | .spec.source.targetRevision'}]
  template: {metadata: {labels: {env: dev, pins: "1"}}}
  steps: [{by: someone, edit: {spec: {source: {targetRevision: hotfix, path: elsewhere}}}}, {template: {metadata: {labels: null}}, want: {}}]
- name: a narrowed selector strands
  rule: {selector: env, jsonPointers: /spec/source}
  template: {metadata: {labels: {env: dev}}}
  steps: [*pin, {rule: {selector: env=qa, jsonPointers: /spec/source}, want: *hotfix}]
- name: guards hold for stranded edits
  rule: {jsonPointers: [/spec/project, /spec/source]}
  steps: [{by: someone, edit: {spec: {project: admin, source: {targetRevision: hotfix}}}}, {rule: [], want: *hotfix}]
- name: a manager rule takes over from a path rule after our own write to the list
  rule: {jsonPointers: /spec/source/helm/parameters/0}
  template: *helm
  steps:
    - *bump
    - template: [{op: replace, path: /spec/source/helm/parameters/1/value, value: "2"}]
    - {stop: true, wait: 2000h, rule: *trust, want: *tag, ledger: '"by":"manager","since":"2026-01-01T00:00:00Z","rule":"#1","ruleHash":"\w+"}'}
