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
	label = "/metadata/labels/example.com~1cost-centre"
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
	addLabel := func() {
		argo.Patch(lab.Application, app, "billing", `metadata: {labels: {example.com/cost-centre: retail}}`)
	}

	fmt.Println("\n1. An ApplicationSet generates shop-dev and shop-prod.")
	argo.Create(shop)
	show("chart", chart, "1.0.0")
	show("image tag", tag, "v1")

	fmt.Println("\n2. A billing controller labels shop-prod. With no rule, the label is reverted.")
	addLabel()
	show("cost-centre", label, lab.Absent)

	fmt.Println("\n3. An admin adds two keys to argocd-cmd-params-cm. Nothing restarts.")
	params := map[string]string{"jqPathExpressions": ".metadata.labels[example.com/cost-centre]", "managedFieldsManagers": "argocd-image-updater"}
	argo.SetParams(params)
	for _, key := range []string{"jqPathExpressions", "managedFieldsManagers"} {
		fmt.Printf("   %s%s: %s\n", lab.KeyPrefix, key, params[key])
	}
	controller.AwaitMetric(2, "appset_ext_config_reloads_total", `result="success"`)

	fmt.Println("\n4. The billing controller labels it again. Now the label is kept.")
	addLabel()
	controller.AwaitMetric(1, "appset_ext_kept_applications", `rule="jqPathExpressions"`)
	argo.Refresh("shop")
	show("cost-centre", label, "retail")

	fmt.Println("\n5. Image Updater sets a tag inside spec.sources, and then the template upgrades the chart.")
	argo.Patch(lab.Application, app, "argocd-image-updater", `[{op: replace, path: `+tag+`, value: v7}]`)
	argo.Patch(lab.ApplicationSet, "shop", "admin", `[{op: replace, path: /spec/template`+chart+`, value: 2.0.0}]`)
	show("chart", chart, "2.0.0")
	show("image tag", tag, "v7")

	fmt.Println("\n6. Anyone can ask why.\n\n   $ appset-ext explain " + app)
	explained := argo.CLI("explain", app)
	require.Zero(argo.T, explained.Code, explained.Stderr)
	require.Regexp(argo.T, `(?s)"retail" +billing +kept.*"v7" +argocd-image-updater +kept`, explained.Stdout)
	for line := range strings.Lines(explained.Stdout) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}
}
