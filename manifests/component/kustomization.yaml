# Gives the ApplicationSet controller's Deployment, and no other, the image name appset-ext.
# The overlay points that name at a registry with an images: entry.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: argocd-applicationset-controller
      spec:
        template:
          spec:
            containers:
              - name: argocd-applicationset-controller
                image: appset-ext
    target:
      kind: Deployment
      name: argocd-applicationset-controller
