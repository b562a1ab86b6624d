apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - https://raw.githubusercontent.com/argoproj/argo-cd/v3.6.7/manifests/install.yaml
components:
  - ../component
images:
  - name: appset-ext
    newName: registry.example.com/appset-ext # where you pushed it
    newTag: v1
patches:
  - path: argocd-cmd-params-cm.yaml
