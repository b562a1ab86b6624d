# Values for the argo-cd chart.
applicationSet:
  image:
    repository: registry.example.com/appset-ext # where you pushed it
    tag: v1
configs:
  # Write each value as one string. The chart turns a YAML list into [a b].
  params:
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
