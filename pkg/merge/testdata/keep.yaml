# What is selected
- name: a removed field stays removed
  rule: {jsonPointers: /spec/source/targetRevision}
  edit: &noRevision {spec: {source: {targetRevision: null}}}
  change: {spec: {source: {path: next}}}
  want: *noRevision
- name: parents are made for a kept field, and hold nothing else
  rule: {jsonPointers: /spec/syncPolicy/retry/backoff/factor}
  edit: {spec: {syncPolicy: {retry: {limit: 3, backoff: {factor: 2, duration: 5s}}}}}
  want: {spec: {syncPolicy: {retry: {backoff: {factor: 2}}}}}
- name: an empty automated is a value
  rule: {jsonPointers: /spec/syncPolicy}
  edit: &automated {spec: {syncPolicy: {automated: {}}}}
  change: {spec: {source: {path: next}}}
  want: *automated
- name: a condition that holds on the generated side is enough
  rule: {jqPathExpressions: ['.spec.info[] | select(.value == "managed")']}
  template: {spec: {info: [{name: a, value: managed}]}}
  edit: &info {spec: {info: [{name: a, value: edited}]}}
  want: *info
- name: a condition on a label that is itself reverted keeps nothing
  rule: {jqPathExpressions: ['select(.metadata.labels.freeze) | .spec.source.targetRevision']}
  edit: {metadata: {labels: {freeze: "1"}}, spec: {source: {targetRevision: hotfix}}}
- name: an exception beneath a removed map brings back only itself
  rule: {jsonPointers: /spec/syncPolicy, except: /spec/syncPolicy/retry}
  template: {spec: {syncPolicy: {automated: {}, retry: {limit: 1}}}}
  edit: {spec: {syncPolicy: null}}
  want: {spec: {syncPolicy: {automated: null}}}

# Elements
- name: a new element arrives whole
  rule: {jsonPointers: /spec/info/*/value}
  template: {spec: {info: [{name: a, value: "1"}]}}
  change: {spec: {info: [{name: b, value: "2"}, {name: a, value: "1"}]}}
- name: no half element is rebuilt
  rule: {jsonPointers: /spec/info/*/value}
  edit: {spec: {info: [{name: a, value: "1"}]}}
- name: added elements follow their live predecessors
  rule: {jqPathExpressions: ['.spec.source.helm.valueFiles[] | select(startswith("x"))']}
  template: {spec: {source: {helm: {valueFiles: [a, b, c]}}}}
  edit: {spec: {source: {helm: {valueFiles: [x1, a, stray, x2, b, x3, x4, c]}}}}
  change: {spec: {source: {helm: {valueFiles: [c, a]}}}}
  want: {spec: {source: {helm: {valueFiles: [x1, c, a, x2, x3, x4]}}}}
- name: an index in a list of strings counts on both sides
  rule: {jsonPointers: /spec/source/helm/valueFiles/1}
  template: {spec: {source: {helm: {valueFiles: [a, b, c]}}}}
  edit: {spec: {source: {helm: {valueFiles: [stray, hotfix, c]}}}}
  want: {spec: {source: {helm: {valueFiles: [a, hotfix, c]}}}}
- name: an element that is kept by its position stays there
  rule: {jsonPointers: /spec/source/helm/valueFiles/1}
  template: {spec: {source: {helm: {valueFiles: [a, b]}}}}
  edit: {spec: {source: {helm: {valueFiles: [a, hotfix]}}}}
  change: {spec: {source: {helm: {valueFiles: [renamed, b, c]}}}}
  want: {spec: {source: {helm: {valueFiles: [renamed, hotfix, c]}}}}
- name: an index counts in the generated list, and past its end in the live one
  rule: {jsonPointers: [/spec/info/0/value, /spec/info/2]}
  template: {spec: {info: [{name: a, value: "1"}, {name: b, value: "1"}]}}
  edit: {spec: {info: [{name: b, value: "2"}, {name: a, value: "2"}, {name: c, value: "2"}]}}
  change: {spec: {info: [{name: b, value: "1"}, {name: a, value: "1"}]}}
  want: {spec: {info: [{name: b, value: "2"}, {name: a, value: "1"}, {name: c, value: "2"}]}}
- name: images pair by name, whatever their port, tag or digest
  rule: {jqPathExpressions: ['.spec.source.kustomize.images[] | select(test("@|=new"))']}
  template: {spec: {source: {kustomize: {images: ["reg:5000/a:1", "reg:5000/b:1", "c:1"]}}}}
  edit: {spec: {source: {kustomize: {images: ["c=new/c:2", "reg:5000/b:2", "reg:5000/a@sha256:ff"]}}}}
  want: {spec: {source: {kustomize: {images: ["reg:5000/a@sha256:ff", "reg:5000/b:1", "c=new/c:2"]}}}}
- name: sync options pair by the text before =
  rule: {jqPathExpressions: ['.spec.syncPolicy.syncOptions[] | select(. == "Prune=false")']}
  template: {spec: {syncPolicy: {syncOptions: [Prune=true, Replace=true]}}}
  edit: {spec: {syncPolicy: {syncOptions: [Replace=false, Prune=false]}}}
  want: {spec: {syncPolicy: {syncOptions: [Prune=false, Replace=true]}}}
- name: sources pair by name, then ref, then place, but never across charts
  rule: {jsonPointers: /spec/sources/*/targetRevision}
  template: {spec: {source: null, sources: [{name: a, repoURL: "1", path: p}, {ref: b, repoURL: "2", path: q}, {repoURL: "3", path: r}, {repoURL: "4", chart: old}]}}
  edit:
    - {op: add, path: /spec/sources/0/targetRevision, value: a}
    - {op: add, path: /spec/sources/1/targetRevision, value: b}
    - {op: add, path: /spec/sources/2/targetRevision, value: c}
    - {op: add, path: /spec/sources/3/targetRevision, value: d}
  change: {spec: {sources: [{repoURL: "4", chart: new}, {repoURL: moved, path: r}, {ref: b, repoURL: "5"}, {name: a, repoURL: "6"}]}}
  want:
    - {op: add, path: /spec/sources/1/targetRevision, value: c}
    - {op: add, path: /spec/sources/2/targetRevision, value: b}
    - {op: add, path: /spec/sources/3/targetRevision, value: a}
- name: when one of two like sources moves, each keeps its own value
  rule: {jsonPointers: /spec/sources/*/targetRevision}
  template: {spec: {source: null, sources: [{repoURL: r, chart: redis}, {repoURL: r, chart: redis}]}}
  edit: &pinned [{op: add, path: /spec/sources/0/targetRevision, value: first}, {op: add, path: /spec/sources/1/targetRevision, value: second}]
  change: [{op: add, path: /spec/sources/0/repoURL, value: mirror}]
  want: *pinned
- name: a list called parameters in a valuesObject has no identities
  rule: {jsonPointers: /spec/source/helm/valuesObject/parameters/0/name}
  template: {spec: {source: {helm: {valuesObject: {parameters: [{name: a}]}}}}}
  edit: &renamed {spec: {source: {helm: {valuesObject: {parameters: [{name: b}]}}}}}
  want: *renamed

# Guards
- name: broad rules do not reach the project or the resources finalizer
  rule: {jsonPointers: ["/*", "/spec/*", "/metadata/*"], jqPathExpressions: ["..", ".spec[]"], managedFieldsManagers: "*"}
  template: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}
  edit: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io/background, example.com/a]}, spec: {project: admin}}
  want: {metadata: {finalizers: [example.com/a, resources-finalizer.argocd.argoproj.io]}}
- name: nor does a rule that mentions them in a condition
  rule: {jqPathExpressions: ['select(.spec.project != "") | .spec[]', 'select(.metadata.finalizers) | .metadata[]']}
  template: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}
  edit: {metadata: {finalizers: null}, spec: {project: admin}}
- name: rules that name them do
  rule: {jsonPointers: [/spec/project, /metadata/finalizers]}
  template: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}
  edit: &unguarded {metadata: {finalizers: null}, spec: {project: admin}}
  want: *unguarded
- name: a manager that only paused auto-sync does not keep it when the template drops it
  rule: {managedFieldsManagers: someone}
  template: *automated
  edit: {spec: {syncPolicy: {automated: {enabled: true}}}}
  change: {spec: {syncPolicy: null}}
- name: a manager that turned auto-sync on does
  rule: {managedFieldsManagers: someone}
  edit: *automated
  want: *automated
- name: kept images do not follow a move to Helm
  rule: {jsonPointers: [/spec/source/kustomize/images, /spec/source/helm/parameters]}
  edit: {spec: {source: {kustomize: {images: ["a:2"]}}}}
  change: {spec: {source: {helm: {parameters: [{name: a, value: b}]}}}}
- name: a kept absence of sources does not leave an Application without any
  rule: {jsonPointers: /spec/sources}
  change: &toSources {spec: {source: null, sources: [{repoURL: r}]}}
- name: twin rules do not stop a move to sources
  rule: {jsonPointers: [/spec/source, /spec/sources]}
  change: *toSources
- name: a move back to one source brings all of it
  rule: {jsonPointers: /spec/source/targetRevision}
  template: *toSources
  change: {spec: {sources: null, source: {repoURL: r, targetRevision: v1}}}
- name: a kept server gives way to the template's name
  rule: {jsonPointers: /spec/destination/server}
  change: &toName {spec: {destination: {server: null, name: eu}}}
- name: a choice that someone made is kept where rules reach both fields
  rule: {jsonPointers: [/spec/destination/server, /spec/destination/name]}
  edit: *toName
  want: *toName

# Managers
- name: a removed key has no owner
  rule: {managedFieldsManagers: someone}
  template: {metadata: {labels: {a: "1"}}}
  edit: {metadata: {labels: {a: null, b: "2"}}}
  want: {metadata: {labels: {b: "2"}}}
- name: an element that a manager added stays its own when the template gains it
  rule: {managedFieldsManagers: someone}
  edit: *info
  change: {spec: {info: [{name: a, value: template}]}}
  want: *info

# Stock rules
- name: a stock rule does not keep auto-sync on once the template drops it
  stock: [{jsonPointers: [/spec/syncPolicy/automated/prune]}]
  template: {spec: {syncPolicy: {automated: {prune: true}}}}
  change: {spec: {syncPolicy: null}}
- name: nor kustomize beside a new helm
  stock: [{jsonPointers: [/spec/source/kustomize/images]}]
  edit: {spec: {source: {kustomize: {images: ["a:2"]}}}}
  change: {spec: {source: {helm: {releaseName: shop}}}}
- name: a broad stock rule reaches the project, as in stock
  stock: [{jsonPointers: [/spec]}]
  edit: &admin {spec: {project: admin}}
  want: *admin
- name: a stock rule's name is exact
  stock: [{name: "a*", jsonPointers: [/spec/source]}]
  edit: *noRevision
- name: a stock rule that hides a source's identity hides it here too
  stock: [{jqPathExpressions: [".spec.sources[].chart"]}]
  template: {spec: {source: null, sources: [{repoURL: r, chart: a}]}}
  edit: &otherChart {spec: {sources: [{repoURL: r, chart: b}]}}
  want: *otherChart
- name: the ignore-differences annotation counts beside a stock rule
  stock: [{name: other, jsonPointers: [/spec/info]}]
  template: &annotated {metadata: {annotations: {argocd.argoproj.io/ignore-differences: "jsonPointers: [/spec/source/targetRevision]"}}}
  edit: *noRevision
  want: *noRevision
- name: and not without one
  rule: {jsonPointers: /spec/info}
  template: *annotated
  edit: *noRevision
