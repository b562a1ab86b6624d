apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: /metadata/labels/example.com/cost-centre
  applicationsetcontroller.ignoreApplicationDifferences.rules: |
    - id: image-updater
      onlyWhenSetBy: [manager, argocd-image-updater]
      jsonPointers:
        - /spec/source/helm/parameters
        - /spec/source/kustomize/images
        - /spec/source/plugin/env
        - /spec/sources/*/helm/parameters
        - /spec/sources/*/kustomize/images
        - /spec/sources/*/plugin/env
    - id: pause-outside-prod
      selector: env in (dev, staging)
      jsonPointers: [/spec/syncPolicy/automated]
      onlyEdits: true
