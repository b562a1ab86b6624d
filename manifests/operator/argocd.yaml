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
    applicationsetcontroller.ignoreApplicationDifferences.managedFieldsManagers: argocd-image-updater
