apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: /metadata/labels/example.com/cost-centre
  applicationsetcontroller.ignoreApplicationDifferences.managedFieldsManagers: argocd-image-updater
  applicationsetcontroller.ignoreApplicationDifferences.rules: |
    - id: pause-outside-prod
      selector: env in (dev, staging)
      jsonPointers: [/spec/syncPolicy/automated]
