#!/usr/bin/env bash
# Runs a govulncheck command, and fails on any finding but the accepted ones. govulncheck has no such list of its own.
set -uo pipefail

# Both are in k8s.io/kubernetes, which Argo CD imports for its types. They have no fix, and so match every version.
accepted=(
  -e GO-2025-3521 # the kubelet's gitRepo volumes
  -e GO-2025-3547 # a race in kube-apiserver
)

report=$("$@")
status=$?
echo "$report"
found=3 # govulncheck's exit code
if [[ $status == "$found" ]] && findings=$(grep '^Vulnerability #' <<<"$report") && ! grep -qvw "${accepted[@]}" <<<"$findings"; then
  echo "Each of these is accepted in $0."
  exit 0
fi
exit "$status"
