- name: Argo CD's own annotations are no edits
  steps:
    - by: argocd-server
      edit:
        metadata:
          annotations: &own
            argocd.argoproj.io/refresh: normal
            argocd.argoproj.io/refresh-timestamp: "2026-01-01T00:00:00Z"
            argocd.argoproj.io/hydrate: normal
            argocd.argoproj.io/hydrate-timestamp: "2026-01-01T00:00:00Z"
      want: {/metadata/annotations: *own}
      writes: 0

- name: a misspelt generator, which the CRD prunes, deletes nothing
  steps:
    - set: {spec: {generators: [{lists: {elements: []}, selector: {matchLabels: {a: b}}}]}}
      want: {/metadata/deletionTimestamp: (absent)}
      condition: 'no Application is deleted: unknown generator at [^}]*"reason":"UnknownGenerator","status":"True"'
    - set: {spec: {generators: [{list: {elements: [{name: a}]}}]}}
      condition: '"status":"False","type":"ErrorOccurred"'
