# Argo CD's own image, with appset-ext in the place of its ApplicationSet controller.
# The build context is a directory that holds a Linux appset-ext: see `make image`.
ARG ARGOCD_IMAGE=quay.io/argoproj/argocd:v3.6.7
FROM ${ARGOCD_IMAGE}

USER 0
COPY appset-ext /usr/local/bin/appset-ext
# That path is a link to the binary that all of Argo CD shares, so it is the link that is replaced.
RUN chmod 755 /usr/local/bin/appset-ext && \
    ln -sfn appset-ext /usr/local/bin/argocd-applicationset-controller
USER 999
