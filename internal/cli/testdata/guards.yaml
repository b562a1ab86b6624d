# Rules that a guard defeats.
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmd-params-cm}
data:
  applicationsetcontroller.ignoreApplicationDifferences.rules: |
    - {id: pause, applicationSet: paused-*, jsonPointers: [/spec/syncPolicy/automated], onlyEdits: true}
---
#! warning: as RollingSync starts the syncs itself
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: paused-by-the-global-rule}
spec:
  strategy: {type: RollingSync}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: rolling}
spec:
  strategy: {type: RollingSync}
  ignoreApplicationDifferences:
    - jsonPointers:
        #! warning: as RollingSync starts the syncs itself
        - /spec/syncPolicy
        - /spec/syncPolicy/retry
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: on-a-chart}
spec:
  ignoreApplicationDifferences:
    #! warning: excludes /spec/source/kustomize
    - jsonPointers: [/spec/source/kustomize/images]
    #! warning: excludes /spec/sources
    - jqPathExpressions: [".spec.sources[]? | .targetRevision"]
    #! warning: the template has no automated
    - jsonPointers: [/spec/syncPolicy/automated/prune]
    - jsonPointers: [/spec/source/kustomize/images, /spec/source/helm/parameters]
  template:
    spec:
      destination: {server: "{{.server}}"}
      source: {chart: shop, helm: {releaseName: shop}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: a-patch-may-add-anything}
spec:
  ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy/automated/prune]}]
  templatePatch: "{{ .patch }}"
  template: {spec: {destination: {server: "{{.server}}"}}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: another-rule-keeps-automated}
spec:
  ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy/automated/prune]}, {jsonPointers: [/spec/syncPolicy]}]
  template: {spec: {destination: {server: "{{.server}}"}}}
