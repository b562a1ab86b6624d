# Each of these runs the section of docs/recipes.md that has its name.
- name: Pause, roll back and resume
  recipe: true
  template: {spec: {syncPolicy: {automated: {prune: true, selfHeal: true}}}}
  steps:
    - {by: argocd-server, edit: {spec: {syncPolicy: null}}, want: {/spec/syncPolicy: (absent)}, writes: 1}
    - {by: argocd-server, edit: {spec: {syncPolicy: {automated: {}}}}, want: &auto {/spec/syncPolicy/automated: {prune: true, selfHeal: true}}}
    - {by: argocd-server, edit: {spec: {syncPolicy: {automated: {enabled: false}}}}, want: {/spec/syncPolicy/automated/enabled: false}}
    - {by: argocd-server, edit: {spec: {syncPolicy: {automated: {enabled: true}}}}, want: *auto}

- name: Pause under RollingSync
  recipe: true
  args: [--enable-progressive-syncs]
  set: {spec: {strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: rollout, operator: NotIn, values: [paused]}]}]}}}}
  steps:
    - {by: kubectl-label, edit: {metadata: {labels: {rollout: paused}}}, want: {/metadata/labels/rollout: paused}}
    - {edit: {metadata: {annotations: {appset-ext/release: "*"}}}, want: {/metadata/labels: (absent)}}

- name: Pin a version until the next release
  recipe: true
  steps:
    - {by: argocd-server, edit: {spec: {source: {targetRevision: v1}}}}
    - {template: {spec: {source: {path: next}}}, want: {/spec/source/targetRevision: v1}}
    - {template: {spec: {source: {targetRevision: v2}}}, want: {/spec/source/targetRevision: v2}, event: EditEnded}

- name: Override a parameter, and undo it
  recipe: true
  template: {spec: {source: {helm: {parameters: [{name: replicas, value: "2"}]}}}}
  steps:
    - {by: argocd-server, edit: [{op: add, path: /spec/source/helm/parameters/0/value, value: "10"}], want: {/spec/source/helm/parameters/0/value: "10"}}
    - {by: argocd-server, edit: {spec: {source: {helm: null}}}, want: {/spec/source/helm/parameters/0/value: "2"}}

- name: Argo CD Image Updater
  recipe: true
  steps:
    - {by: argocd-image-updater, edit: {spec: {source: {kustomize: {images: ["shop:2"]}}}}}
    - template: {spec: {source: {path: next, kustomize: {images: ["proxy:1"]}}}}
      want: {/spec/source/path: next, /spec/source/kustomize/images: ["shop:2", "proxy:1"]}
    - {template: {spec: {source: {kustomize: null, helm: {releaseName: shop}}}}, want: {/spec/source/kustomize: (absent)}}
    - by: manager
      edit: {spec: {source: {targetRevision: stray, helm: {parameters: [&tag {name: image.tag, value: "2", forceString: true}]}}}}
      want: {/spec/source/targetRevision: main, /spec/source/helm/parameters: [*tag]}

- name: Argo CD Image Updater
  recipe: true
  template: {spec: {source: null, sources: [{repoURL: a, chart: shop, targetRevision: "1"}, {repoURL: b, path: b, kustomize: {images: ["shop:1"]}}]}}
  steps:
    - by: manager
      edit: [{op: add, path: /spec/sources/0/helm, value: {parameters: [*tag]}}, {op: replace, path: /spec/sources/1/kustomize/images/0, value: "shop:2"}]
    - template: [{op: add, path: /spec/sources/0/targetRevision, value: "2"}, {op: add, path: /spec/sources/0/helm, value: {parameters: [{name: a, value: b}]}}]
      want: {/spec/sources/0/targetRevision: "2", /spec/sources/0/helm/parameters: [*tag, {name: a, value: b}], /spec/sources/1/kustomize/images: ["shop:2"]}

- name: Argo CD Image Updater
  recipe: true
  template: {spec: {source: {plugin: {env: [{name: STAGE, value: dev}]}}}}
  steps:
    - {by: manager, edit: [{op: add, path: /spec/source/plugin/env/-, value: &image {name: IMAGE_TAG, value: "2"}}]}
    - template: {spec: {source: {plugin: {env: [{name: STAGE, value: qa}]}}}}
      want: {/spec/source/plugin/env: [{name: STAGE, value: qa}, *image]}

- name: Kargo
  recipe: true
  template: {spec: {source: null, sources: [{repoURL: a, chart: shop, targetRevision: "1"}]}}
  steps:
    - by: kargo
      edit:
        metadata: {annotations: {argocd.argoproj.io/refresh: hard}}
        spec: {sources: [{repoURL: a, chart: shop, targetRevision: "5"}]}
        operation: {sync: {revisions: ["5"]}}
    - template: [{op: add, path: /spec/sources/0/helm, value: {releaseName: shop}}]
      want: {/spec/sources/0/targetRevision: "5", /spec/sources/0/helm/releaseName: shop, /operation: {sync: {revisions: ["5"]}}}

- name: Labels from another controller
  recipe: true
  steps:
    - edit: {metadata: {labels: {billing.example.com/centre: a, example.com/owner: b, example.com/stray: c}}}
      want: {/metadata/labels: {billing.example.com/centre: a, example.com/owner: b}}

- name: Notification subscriptions made in the UI
  recipe: true
  template: {metadata: {annotations: {notifications.argoproj.io/subscribe.on-sync-failed.slack: ops}}}
  steps:
    - {by: argocd-server, edit: {metadata: {annotations: {notifications.argoproj.io/subscribe.on-deployed.slack: me, stray: a}}}}
    - template: {metadata: {annotations: {notifications.argoproj.io/subscribe.on-sync-failed.slack: oncall}}}
      want:
        /metadata/annotations/notifications.argoproj.io~1subscribe.on-deployed.slack: me
        /metadata/annotations/notifications.argoproj.io~1subscribe.on-sync-failed.slack: oncall
        /metadata/annotations/stray: (absent)
