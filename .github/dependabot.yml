# Go modules are left out: they follow Argo CD's, by make argocd.
version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
