apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: argocd
  namespace: argocd
spec:
  applicationSet:
    image: registry.example.com/appset-ext # where you pushed it
    version: v1
  # The operator owns argocd-cmd-params-cm, and undoes edits made there.
  cmdParams:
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
