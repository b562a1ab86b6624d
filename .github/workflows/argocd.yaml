name: Follow Argo CD
on:
  schedule:
    - cron: "43 4 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  patch:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      pull-requests: write
      actions: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Open a pull request for a new patch release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          argo=github.com/argoproj/argo-cd/v3
          current=$(go list -m -f '{{.Version}}' "$argo")
          newest=$(go list -m -f '{{.Version}}' "$argo@patch")
          branch=argocd-$newest
          if [[ $newest == "$current" ]] || git ls-remote --exit-code --heads origin "$branch"; then
            exit 0
          fi
          make argocd VERSION="$newest"
          git switch --create "$branch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --all --message "Move to Argo CD $newest"
          git push origin "$branch"
          gh pr create --head "$branch" --title "Move to Argo CD $newest" \
            --body "What changed: https://github.com/argoproj/argo-cd/compare/$current...$newest. If CI names an assumption, CONTRIBUTING.md says what to do."
          gh workflow run ci.yaml --ref "$branch" # a pull request that a workflow opens starts no other
