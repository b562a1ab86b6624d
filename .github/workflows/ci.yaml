name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: golang:1.27.3-bookworm
      options: --privileged # the tests build and start an image, with buildah
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
          key: go-${{ hashFiles('go.sum', 'tools/go.sum', 'Makefile') }}
          restore-keys: go-
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
