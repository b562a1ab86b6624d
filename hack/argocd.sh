#!/usr/bin/env bash
# Moves the project to another release of Argo CD. Run it as: make argocd VERSION=vX.Y.Z
set -euo pipefail
cd "$(dirname "$0")/.."

argo=github.com/argoproj/argo-cd/v3
new=${1:-}
if [[ ! $new =~ ^v3\.[0-9]+\.[0-9]+(-rc[0-9]+)?$ ]]; then
  echo "Name a release of Argo CD 3: make argocd VERSION=vX.Y.Z" >&2
  exit 2
fi

# requirements prints "MODULE VERSION" for each module that a go.mod requires.
requirements() { awk '$2 ~ /^v[0-9]/ && !/=>/ { print $1, $2 }' "$1"; }

# replace changes a version wherever it stands as a whole in some files.
replace() { FROM=$1 TO=$2 perl -pi -e 's/\Q$ENV{FROM}\E(?![0-9]|-rc)/$ENV{TO}/g' "${@:3}"; }

# mentioning lists the files that have some text. Go's own are left to Go, and past releases as they were.
mentioning() { git grep -lF "$1" -- ':!*go.mod' ':!*go.sum' ':!CHANGELOG.md'; }

old=$(requirements go.mod | awk -v argo=$argo '$1 == argo { print $2 }')
theirs=$(cd / && go list -m -f '{{.GoMod}}' "$argo@$new") # outside our module, and before anything is changed

go_needed=go$(awk '$1 == "go" { print $2 }' "$theirs")
if [[ $(printf '%s\n' "$go_needed" "$GOTOOLCHAIN" | sort -V | tail -1) != "$GOTOOLCHAIN" ]]; then
  # shellcheck disable=SC2046 # no file's name has a space
  replace "${GOTOOLCHAIN#go}" "${go_needed#go}" $(mentioning "${GOTOOLCHAIN#go}")
  export GOTOOLCHAIN=$go_needed
fi

# If a module cannot be had, leave none of them moved.
backup=$(mktemp)
tar -cf "$backup" go.mod go.sum tools/go.mod tools/go.sum
trap 'tar -xmf "$backup"' ERR
trap 'rm "$backup"' EXIT

# We must behave as Argo CD does, so these are the very versions that it uses.
same='k8s\.io/|/gojq |/sprig/|/gitops-engine/'
while read -r module version; do
  go mod edit -require "$module@$version"
done < <(requirements "$theirs" | grep -E "$same")

# Kubernetes requires its own parts, such as k8s.io/kubelet, at v0.0.0, which does not exist. Argo CD
# mends that with replace lines. We may have none, or go install would refuse us, so we require each part.
kubernetes=$(requirements "$theirs" | awk '$1 == "k8s.io/kubernetes" { print $2 }')
parts=$(cd / && awk '/=> \.\/staging/ { print $1 }' "$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@$kubernetes")")
for part in $parts; do
  go mod edit -require "$part@v0.${kubernetes#v1.}"
  go -C tools mod edit -replace "$part=$part@v0.${kubernetes#v1.}"
done
go mod edit -require "$argo@$new"
go -C tools mod edit -require "k8s.io/kubernetes@$kubernetes"
go mod tidy
go -C tools mod tidy

# shellcheck disable=SC2046 # as above
replace "$old" "$new" $(mentioning "$old")
OLD=$old NEW=$new perl -0pi -e 's/(## Unreleased\s+Built on Argo CD )\Q$ENV{OLD}\E/$1$ENV{NEW}/' CHANGELOG.md

echo "Moved from Argo CD $old to $new. Now run make test: it names each assumption that needs another look."
