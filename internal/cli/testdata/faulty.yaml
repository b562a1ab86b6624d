apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  server.insecure: "true"
  applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: |
    /spec/syncPolicy
    #! error: /spec/sources/*/targetRevision
    targetRevision
    #! error: spec.ignoreDifferences
    caBundle
    #! warning: add /spec/sources/*/path
    /spec/source/path
  #! error: managedFieldsManagers
  applicationsetcontroller.ignoreApplicationDifferences.managedFieldManagers: kargo
  #! error: not a string
  applicationsetcontroller.ignoreApplicationDifferences.allowOverride: false
  applicationsetcontroller.ignoreApplicationDifferences.rules: |
    - id: fine
      jsonPointers: [/spec/info]
    - id: broad
      #! error: did you mean selector
      selectors: env=dev
      #! warning: keeps all of the spec
      jsonPointers: [/spec]
      jqPathExpressions:
        #! error: labels["app.kubernetes.io/name"]
        - .metadata.labels.app.kubernetes.io/name
---
apiVersion: v1
kind: Service
spec: {ignoreDifferences: [{kind: passed-over}]}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  annotations:
    #! error: did you mean source
    appset-ext/except-global: /spec/sorce
spec:
  #! error: write spec.ignoreApplicationDifferences
  ignoreDifferences: []
  ignoreApplicationDifferences:
    - jsonPointers:
        - /spec/syncPolicy
        #! error: example.com~1team
        - /metadata/labels/example.com/team
      #! error: appset-ext/ignore-rules
      managedFieldsManagers: [kargo]
  generators:
    - list:
        template:
          spec:
            ignoreDifferences:
              #! error: write group: apps
              - {kind: Deployment, jsonPointers: [/spec/replicas]}
  template:
    metadata:
      name: "{{.name}}"
    spec:
      ignoreDifferences:
        - {group: "{{.group}}", kind: "{{.kind}}", jsonPointers: ["{{.pointer}}"]}
        #! error: write kind: ConfigMap
        - {kind: configmaps, jsonPointers: [/data]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
spec:
  ignoreDifferences:
    - {group: "*", kind: "*", managedFieldsManagers: [kube-controller-manager]}
    - {group: serving.knative.dev, kind: Service, jqPathExpressions: [.spec.traffic]}
    #! error: write group: apiregistration.k8s.io
    - kind: APIService
      jsonPointers: [/spec/caBundle]
    #! error: write group: apps
    - group: apps/v1
      kind: Deployment
      #! error: did you mean managedFieldsManagers
      managedFieldManagers: [kube-controller-manager]
      jsonPointers:
        #! error: deployment.kubernetes.io~1revision
        - /metadata/annotations/deployment.kubernetes.io/revision
      jqPathExpressions:
        #! error: not valid jq
        - .metadata.labels[a/b]
