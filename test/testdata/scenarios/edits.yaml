- name: a misspelt manager strands edits, and loses none
  params: &trust {managedFieldsManagers: updater}
  template: &helm {spec: {source: {helm: {parameters: [{name: tag, value: v1}, {name: replicas, value: "1"}]}}}}
  steps:
    - &bump {by: updater, edit: [{op: replace, path: /spec/source/helm/parameters/0/value, value: hunter2}]}
    - params: {managedFieldsManagers: updatr}
      want: &bumped {/spec/source/helm/parameters/0/value: hunter2}
      event: 'Warning EditsStranded shop .*: appset-ext release -n \S+ --appset shop --stranded'
    - {by: updater, edit: [{op: replace, path: /spec/source/helm/parameters/0/value, value: v8}], want: *bumped}
    - {stop: true, start: true, want: *bumped, writes: 0}
    - params: *trust
    - {by: updater, edit: [{op: replace, path: /spec/source/helm/parameters/0/value, value: v8}], want: {/spec/source/helm/parameters/0/value: v8}}

- name: any source can ask for a revert when a rule goes
  args: [--ignore-on-rule-removal=revert]
  params: {managedFieldsManagers: updater, onRuleRemoval: keep}
  template: *helm
  steps:
    - *bump
    - {params: {onRuleRemoval: keep}, want: {/spec/source/helm/parameters/0/value: v1}, event: 'EditReverted shop .*"updater"'}

- name: edits are followed while a generator fails
  params: *trust
  template: *helm
  steps:
    - {set: [{op: add, path: /spec/generators/-, value: {matrix: {generators: []}}}], noRefresh: true, condition: GenerationFromParamsError}
    - {<<: *bump, noRefresh: true}
    - {edit: [{op: replace, path: /spec/source/helm/parameters/1/value, value: "9"}], noRefresh: true}
    - set: [{op: remove, path: /spec/generators/1}]
      want: {/spec/source/helm/parameters: [{name: tag, value: hunter2}, {name: replicas, value: "1"}]}
      event: 'EditReverted shop .*"kubectl-edit" to "/spec/source/helm/parameters/1/value"'

- name: managers are named again after managedFields were dropped
  params: *trust
  template: *helm
  steps:
    - *bump
    - {edit: {metadata: {managedFields: [{}]}}, want: *bumped, writes: 1}
    - {by: updater, edit: {spec: {source: {targetRevision: promoted}}}, want: {/spec/source/targetRevision: promoted}}
    - {stop: true, edit: {metadata: {managedFields: [{}]}}, start: true, want: {<<: *bumped, /spec/source/targetRevision: promoted}}

- name: an edit that ends for another reason is named
  params: *trust
  template: *helm
  steps:
    - *bump
    - template: [{op: remove, path: /spec/source/helm/parameters/0}]
      event: 'Normal EditEnded shop a kept edit to "/spec/source/helm/parameters/0" in shop-a has ended: .*left the template'

- name: a fight inside a list gets a rule for that element alone
  template: *helm
  steps:
    - *bump
    - *bump
    - {<<: *bump, event: 'EditFight shop manager "updater".*"jqPathExpressions":\[".spec.source.helm.parameters\[\] \| select\(.name == \\"tag\\"\).value"\]'}
    - set:
        metadata:
          annotations:
            appset-ext/ignore-rules: '[{"jqPathExpressions":[".spec.source.helm.parameters[] | select(.name == \"tag\").value"],"onlyWhenSetBy":["updater"]}]'
    - {<<: *bump, want: *bumped}

- name: a bad pointer releases nothing
  params: {jsonPointers: /spec/source}
  steps:
    - edit: {spec: {source: {targetRevision: hunter2, path: elsewhere}}}
    - edit: {metadata: {annotations: {appset-ext/release: "/spec/source/path, /spec/source/targetRevison"}}}
      want: {/spec/source/path: elsewhere, /metadata/annotations/appset-ext~1release: (absent)}
      event: Warning InvalidRelease shop released nothing in shop-a.*did you mean targetRevision
    - edit: {metadata: {annotations: {appset-ext/release: spec/source/path}}}
      want: {/spec/source/path: deploy, /spec/source/targetRevision: hunter2}
      event: Normal EditReleased shop released "/spec/source/path" in shop-a
      writes: 1
