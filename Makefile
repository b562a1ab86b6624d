export GOTOOLCHAIN := go1.27.3
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

GOLANGCI_LINT_VERSION := v2.15.0
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GOVULNCHECK := golang.org/x/vuln/cmd/govulncheck@v1.10.0
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X github.com/appset-ext/appset-ext/internal/version.version=$(VERSION)
STOCK := bin/stock/argocd-applicationset-controller
LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
SIZE ?= quick
FUZZTIME ?= 30s
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
SHA256SUM = $(shell command -v sha256sum || echo shasum -a 256)
IMAGE ?= appset-ext:$(VERSION)
ARCH ?= $(shell go env GOARCH)
CONTAINER_TOOL ?= docker

.DEFAULT_GOAL := help
.PHONY: help build stock k8s demo dev test race fuzz lint vuln bench dist sbom image argocd assumptions clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/appset-ext
	@test -e bin/appset-ext || echo "Building appset-ext. The first time, this downloads and compiles Argo CD: about 3 minutes."
	@go build -ldflags '$(LDFLAGS)' -o bin/appset-ext ./cmd/appset-ext

stock: $(STOCK) ## Build Argo CD's own controller, the baseline of every comparison

$(STOCK): go.mod go.sum test/stock/main.go
	go build -ldflags '-s -w' -o $@ ./test/stock
	@touch $@

k8s: bin/k8s/kube-apiserver bin/k8s/etcd ## Build the control plane in bin/k8s

bin/k8s/kube-apiserver: tools/go.mod tools/go.sum
	@echo "Building kube-apiserver from source. The first time, this takes about 3 minutes."
	@go -C tools build -ldflags "-s -w -X k8s.io/component-base/version.gitVersion=$$(go -C tools list -m -f '{{.Version}}' k8s.io/kubernetes)" \
		-o ../$@ k8s.io/kubernetes/cmd/kube-apiserver
	@touch $@

bin/k8s/etcd: tools/go.mod tools/go.sum
	@echo "Building etcd from source."
	@go -C tools build -ldflags '-s -w' -o ../$@ go.etcd.io/etcd/server/v3
	@touch $@

bin/tools/demo bin/tools/bench: FORCE
	@go build -ldflags '-s -w' -o $@ ./test/$(@F)

demo: build k8s bin/tools/demo ## Show it at work, on a throwaway control plane
	@bin/tools/demo

dev: build k8s bin/tools/demo ## Run the demo, and leave its cluster up for kubectl
	@bin/tools/demo -stay

test: build stock k8s ## Run the unit and end-to-end tests
	go test -count=1 -parallel 4 -timeout 25m ./...

race: build stock k8s ## Run them with the race detector in the controller (needs a C compiler)
	CGO_ENABLED=1 go build -race -o bin/race/appset-ext ./cmd/appset-ext
	APPSET_EXT_BINARY=$(CURDIR)/bin/race/appset-ext go test -count=1 -parallel 4 -timeout 25m ./test

fuzz: ## Fuzz each parser, and keep, for FUZZTIME
	@set -e; for file in $$(grep -rl '^func Fuzz' pkg internal); do for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) ./$$(dirname $$file); done; done

$(LINT):
	GOBIN=$(CURDIR)/bin/tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/tools/golangci-lint $@

lint: $(LINT) ## Run go vet, golangci-lint and actionlint
	go vet ./...
	$(LINT) run ./...
	go run $(ACTIONLINT)

vuln: ## Look for known vulnerabilities in the code that appset-ext can reach
	GOBIN=$(CURDIR)/bin/tools go install $(GOVULNCHECK)
	hack/vuln.sh bin/tools/govulncheck $(VULN_FLAGS) ./cmd/appset-ext

bench: build stock k8s bin/tools/bench ## Compare with stock; SIZE=quick or full, ONLY=a regular expression for fleets' names
	@bin/tools/bench -size $(SIZE) -only '$(ONLY)'

dist: ## Build release archives in dist/, for PLATFORMS
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		name=appset-ext_$(VERSION)_$${platform%/*}_$${platform#*/}; echo "Building dist/$$name.tar.gz"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags '$(LDFLAGS)' -o dist/$$name/appset-ext ./cmd/appset-ext; \
		cp -R LICENSE *.md Dockerfile docs manifests dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && $(SHA256SUM) *.tar.gz > checksums.txt

sbom: dist ## Build them, and an SBOM of each (needs syft)
	set -e; for archive in dist/*.tar.gz; do syft --quiet $$archive --output spdx-json=$${archive%.tar.gz}.spdx.json; done
	cd dist && $(SHA256SUM) *.spdx.json >> checksums.txt

image: ## Build the container image IMAGE for ARCH, with CONTAINER_TOOL
	GOOS=linux GOARCH=$(ARCH) go build -ldflags '$(LDFLAGS)' -o bin/image/appset-ext ./cmd/appset-ext
	$(CONTAINER_TOOL) build --platform linux/$(ARCH) -f Dockerfile -t $(IMAGE) $(IMAGE_FLAGS) bin/image

argocd: ## Move to the Argo CD release VERSION, with every pin and mention
	@hack/argocd.sh '$(VERSION)'

assumptions: ## Record that the assumptions about Argo CD have been checked against this release
	go test ./test/upstream -update

clean: ## Remove all that was built
	rm -rf bin dist

FORCE:
