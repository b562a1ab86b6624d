# Rules where tools keep them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
patches:
  - patch: |-
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: argocd-cmd-params-cm}
      data:
        applicationsetcontroller.ignoreApplicationDifferences.rules: |
          - id: deep
            #! error: did you mean syncPolicy
            jsonPointers: [/spec/syncPolcy]
  - target: {kind: ConfigMap, name: argocd-cmd-params-cm}
    patch: |
      - op: add
        path: /data/applicationsetcontroller.ignoreApplicationDifferences.jsonPointers
        #! error: did you mean info
        value: /spec/inf
  - target: {kind: ApplicationSet}
    patch: |
      - op: add
        path: /spec/ignoreApplicationDifferences/-
        #! error: did you mean source
        value: {jsonPointers: [/spec/sorce]}
      - op: add
        path: /metadata/annotations/appset-ext~1except-global
        #! error: did you mean project
        value: /spec/projct
      - op: add
        path: /spec/template/spec/ignoreDifferences
        #! error: write group: apps
        value: [{kind: Deployment, jsonPointers: [/spec/replicas]}]
      - {op: add, path: /spec/template/spec/ignoreDifferences/0/jsonPointers/-, value: /only/a/part}
      - {op: remove, path: /spec/ignoreApplicationDifferences}
  #! error: write kind: Secret
  - patch: '[{"op": "add", "path": "/spec/ignoreDifferences/0", "value": {"kind": "secrets", "jsonPointers": ["/data"]}}]'
configMapGenerator:
  - name: argocd-cmd-params-cm
    behavior: merge
    literals:
      - server.insecure=true
      #! error: did you mean labels
      - applicationsetcontroller.ignoreApplicationDifferences.jsonPointers="/metadata/lables/a"
helmCharts:
  - name: argo-cd
    valuesInline:
      configs:
        params:
          #! error: true or false
          applicationsetcontroller.ignoreApplicationDifferences.allowOverride: sometimes
---
# Values of the argocd-apps chart.
applications:
  shop:
    project: default
    ignoreDifferences:
      #! error: name is exact
      - {kind: ConfigMap, name: shop-*, jsonPointers: [/data]}
      #! error: namespace is exact
      - {kind: ConfigMap, namespace: "*", jsonPointers: [/data]}
applicationsets:
  shop:
    additionalAnnotations:
      #! error: did you mean jsonPointers
      appset-ext/ignore-rules: "{jsonPointer: /spec/info, managedFieldsManagers: kargo}"
    generators: [{clusters: {}}]
    ignoreApplicationDifferences:
      #! error: did you mean syncPolicy
      - jsonPointers: [/spec/syncPolcy]
    template:
      spec:
        project: default
        #! error: write kind: Service
        ignoreDifferences: [{kind: service, jsonPointers: [/spec/clusterIP]}]
---
# Argo CD manages itself.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: argocd
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"ignoreDifferences": [{"kind": "a-copy"}]}}'
spec:
  sources:
    - helm:
        values: |
          configs:
            params:
              #! error: did you mean destination
              applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: /spec/destnation
          extraObjects:
            - apiVersion: argoproj.io/v1alpha1
              kind: Application
              #! error: write group: batch
              spec: {ignoreDifferences: [{kind: CronJob, jsonPointers: [/spec/suspend]}]}
    - helm:
        valuesObject:
          argo-cd:
            configs:
              params:
                #! error: did you mean info
                applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: [/spec/infos]
                applicationsetcontroller.ignoreApplicationDifferences.jqPathExpressions: "{{ .filledInLater }}"
        parameters:
          - name: configs.params.applicationsetcontroller\.ignoreApplicationDifferences\.onRuleRemoval
            #! error: keep
            value: never
---
# None of these is ours.
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
data:
  resource.customizations: |
    apps/Deployment:
      ignoreDifferences: |
        jsonPointers: [/spec/replicas]
  notes: "Set ignoreDifferences: [when needed"
---
anotherChart:
  ignoreDifferences: [replicas]
  schema: {ignoreApplicationDifferences: {type: array}}
  loop: &loop {again: *loop}
  patch: &patch {op: add, path: /a, value: *patch}
  merged: &merged {op: add, path: /a, value: {<<: *merged}}
