# Values for the argo-cd chart.
applicationSet:
  image:
    repository: registry.example.com/appset-ext # where you pushed it
    tag: v1
configs:
  # Write each value as one string. The chart turns a YAML list into [a b].
  params:
    applicationsetcontroller.ignoreApplicationDifferences.jsonPointers: /metadata/labels/example.com/cost-centre
    applicationsetcontroller.ignoreApplicationDifferences.managedFieldsManagers: argocd-image-updater
