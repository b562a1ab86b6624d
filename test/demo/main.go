// Command demo shows appset-ext at work on a throwaway control plane, and checks all that it shows.
package main

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

const shop = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop}
spec:
  goTemplate: true
  generators:
    - list: {elements: [{env: dev}, {env: prod}]}
  template:
    metadata: {name: "shop-{{.env}}"}
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: "shop-{{.env}}"}
      sources:
        - repoURL: https://charts.example.com
          chart: shop
          targetRevision: 1.0.0
          helm:
            parameters: [{name: image.tag, value: v1}]
`

const (
	app   = "shop-prod"
	chart = "/spec/sources/0/targetRevision"
	tag   = "/spec/sources/0/helm/parameters/0/value"
)

func main() {
	stay := flag.Bool("stay", false, "leave the cluster up until Ctrl-C")
	flag.Parse()
	os.Exit(lab.Main(func(t lab.T) {
		fmt.Println("Starting etcd and kube-apiserver on loopback, with Argo CD's CRDs and its stock Role.")
		argo := lab.Start(t).InstallArgoCD(t, "argocd")
		tell(argo, argo.Start(lab.Launch{}))
		if *stay {
			fmt.Printf("\nThe cluster and the controller stay up until Ctrl-C. In another shell:\n\n")
			fmt.Printf("  export KUBECONFIG=%s\n  kubectl get applications\n  bin/appset-ext plan\n", argo.Kubeconfig(argo.Cluster.Config))
			<-t.Context().Done()
		}
		fmt.Println("\nCleaning up.")
	}))
}

func tell(argo *lab.Namespace, controller *lab.Controller) {
	show := func(what, pointer, want string) {
		argo.Await(app, pointer, want)
		fmt.Printf("   %-16s %s\n", what+":", argo.Get(lab.Application, app).At(pointer))
	}
	edit := func(manager, pointer, value string) {
		argo.Patch(lab.Application, app, manager, fmt.Sprintf("[{op: replace, path: %s, value: %s}]", pointer, value))
	}
	run := func(want string, args ...string) {
		fmt.Println("   $ appset-ext " + strings.Join(args, " "))
		outcome := argo.CLI(args...)
		require.Zero(argo.T, outcome.Code, outcome.Stderr)
		require.Regexp(argo.T, want, outcome.Stdout)
		for line := range strings.Lines(outcome.Stdout) {
			fmt.Println(strings.TrimRight("   "+line, " \n"))
		}
	}

	fmt.Println("\n1. An ApplicationSet generates shop-dev and shop-prod.")
	argo.Create(shop)
	show("chart", chart, "1.0.0")
	show("image tag", tag, "v1")

	fmt.Println("\n2. Someone on call rolls shop-prod back to chart 0.9.0. With no rule, that is reverted.")
	edit("argocd-server", chart, "0.9.0")
	show("chart", chart, "1.0.0")

	fmt.Println("\n3. An admin adds a rule to argocd-cmd-params-cm. Nothing restarts.")
	const rules = "  - id: on-call\n    jsonPointers: [/spec/sources/*/targetRevision]\n    expiresAfter: 4h\n"
	argo.SetParams(map[string]string{"rules": rules})
	fmt.Printf("   %srules: |\n   %s\n", lab.KeyPrefix, strings.ReplaceAll(strings.TrimSuffix(rules, "\n"), "\n", "\n   "))
	controller.AwaitMetric(2, "appset_ext_config_reloads_total", `result="success"`)

	fmt.Println("\n4. They roll back again, and then the template changes the tag in the same list. Both stand.")
	edit("argocd-server", chart, "0.9.0")
	argo.Patch(lab.ApplicationSet, "shop", "admin", `[{op: replace, path: /spec/template`+tag+`, value: v2}]`)
	show("image tag", tag, "v2")
	show("chart", chart, "0.9.0")

	fmt.Println("\n5. Anyone can see what is kept, and hand it back.")
	run(`shop-prod .*"0.9.0" +argocd-server .* on-call`, "kept")
	run("1 field in 1 Application released", "release", app)
	show("chart", chart, "1.0.0")
}
