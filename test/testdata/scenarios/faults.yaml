- name: a bad edit of the ConfigMap leaves the last good rules
  params: {jsonPointers: /spec/source/targetRevision}
  steps:
    - edit: {spec: {source: {targetRevision: hotfix}}}
    - params: {jsonPointers: /spec/sorce, managedFieldManagers: kargo}
      template: {spec: {source: {path: next}}}
      want: {/spec/source/targetRevision: hotfix, /spec/source/path: next}
      event: Warning InvalidIgnoreRules argocd-cmd-params-cm .*did you mean \S+managedFieldsManagers.*did you mean source

- name: a bad ConfigMap at the start holds updates until it is fixed
  params: {jsonPointers: /spec/source/targetRevision}
  steps:
    - stop: true
      edit: {spec: {source: {targetRevision: hotfix}}}
      template: {spec: {source: {path: next}}}
      params: {rules: "- jsonPointers: [unclosed"}
      start: true
      writes: 0
      condition: 'updates are held: argocd-cmd-params-cm key \S+rules: not valid YAML[^}]*"reason":"UpdatesHeld","status":"True","type":"ErrorOccurred"'
    - params: {jsonPointers: /spec/source/targetRevision}
      want: {/spec/source/targetRevision: hotfix, /spec/source/path: next}
      condition: '"status":"False","type":"ErrorOccurred"'

- name: a bad annotation holds its set
  set: {metadata: {annotations: {appset-ext/ignore-rules: "jsonPointers: /spec/source/path"}}}
  steps:
    - edit: {spec: {source: {path: edited}}}
    - {set: {metadata: {annotations: {appset-ext/ignore-rules: "jsonPointer: /spec/source/path"}}}, writes: 0, condition: did you mean jsonPointers}

- name: a stock rule that does not compile holds its set
  steps:
    - set: {spec: {ignoreApplicationDifferences: [{jqPathExpressions: [".spec["]}]}}
    - {edit: {spec: {source: {path: edited}}}, writes: 0, condition: "spec.ignoreApplicationDifferences: rule #1: .*not valid jq"}

- name: stock rules that stock skips are skipped aloud
  set: {spec: {ignoreApplicationDifferences: [{jsonPointers: [/metadata/labels/a.io/b], jqPathExpressions: [".spec.sources[].path"]}]}}
  steps:
    - edit: {metadata: {labels: {a.io/b: c}}}
      want: {/metadata/labels: (absent)}
      event: 'Warning IgnoreRuleWarning shop .*write /metadata/labels/a.io~1b.*write \[\]\?'

- name: a rule that fails at run time holds, quotes no value, and lets go
  params: {rules: "{id: numeric, jqPathExpressions: ['.spec.source.path | if length == 7 then error else . end']}"}
  steps:
    - edit: {spec: {source: {path: hunter2, targetRevision: stray}}}
      writes: 0
      condition: rule numeric .*failed at run time
      event: Warning UpdatesHeld shop
    - edit: {spec: {source: {path: fine}}}
      want: {/spec/source/path: fine, /spec/source/targetRevision: main}
      condition: '"status":"False","type":"ErrorOccurred"'
