name: Vulnerabilities
on:
  schedule:
    - cron: "17 5 * * *"
  pull_request:
    paths: [go.mod, go.sum]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make vuln
