package main

import (
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A fleet is a number of like ApplicationSets, and what is measured on them.
type fleet struct {
	name       string
	sets, apps int // apps is for each set

	plain     bool   // without Go templates
	rules     bool   // five pointers and five jq expressions
	manager   bool   // a manager rule too, and its edits inside spec.sources
	statusJQ  bool   // an expression that reads status too
	generator string // list, unless matrix, clusters, or one cluster
	values    int    // keys in a valuesObject
	extra     string // more of the set's spec

	works []work
}

var (
	pointers = []string{
		"/spec/syncPolicy/automated", "/metadata/labels/cost-centre", "/metadata/annotations/example.com~1owner",
		"/spec/revisionHistoryLimit", "/spec/info",
	}
	expressions = []string{
		`.spec.sources[] | select(.chart == "shop") | .helm.parameters[] | select(.name == "image.tag") | .value`,
		`.spec.sources[] | select(.ref == "values") | .targetRevision`,
		`.metadata.labels["example.com/tier"]`,
		`.metadata.finalizers[]? | select(startswith("example.com/"))`,
		`select(.metadata.labels.env == "canary") | .spec.syncPolicy.retry`,
	}
)

const statusExpression = `select(.status.summary.images | length > 5) | .spec.syncPolicy.syncOptions`

func (f *fleet) expressions() []string {
	if f.statusJQ {
		return append([]string{statusExpression}, expressions...)
	}
	return expressions
}

func (f *fleet) setName(set int) string { return fmt.Sprintf("set-%d", set) }

func (f *fleet) appName(set, app int) string {
	switch f.generator {
	case "matrix":
		return fmt.Sprintf("set-%d-a%d-b%d", set, app/matrixWidth, app%matrixWidth)
	case "one cluster":
		app = set % f.clusters()
	}
	return fmt.Sprintf("set-%d-a%d", set, app)
}

const matrixWidth, setsOnACluster = 20, 10

// clusters is the number of cluster Secrets.
func (f *fleet) clusters() int {
	return map[string]int{"clusters": f.apps, "one cluster": f.sets / setsOnACluster}[f.generator]
}

func elements(key, prefix string, n int) string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf("{%s: %s%d}", key, prefix, i)
	}
	return "list: {elements: [" + strings.Join(all, ", ") + "]}"
}

func (f *fleet) set(set int) string {
	generator, name := elements("name", "a", f.apps), "{{.name}}"
	switch f.generator {
	case "matrix":
		generator = "matrix: {generators: [{" + elements("name", "a", f.apps/matrixWidth) + "}, {" + elements("part", "b", matrixWidth) + "}]}"
		name = "{{.name}}-{{.part}}"
	case "clusters":
		generator = "clusters: {selector: {matchLabels: {fleet: bench}}}"
	case "one cluster":
		generator = fmt.Sprintf("clusters: {selector: {matchLabels: {cluster: a%d}}}", set%f.clusters())
	}
	values := []string{`host: "{{.name}}.example.com"`}
	for i := range f.values / 10 {
		values = append(values, fmt.Sprintf("part%d: {enabled: true, replicas: 2, image: registry.example.com/part, ports: [80, 443], limits: {cpu: 1, memory: 1Gi}, a: b, c: d, e: f}", i))
	}
	text := fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  goTemplate: %[2]v
  generators: [{%[3]s}]
  %[6]s
  template:
    metadata:
      name: "%[1]s-%[4]s"
      labels: {app: "{{.name}}", env: prod, team: shop}
      annotations: {example.com/docs: "https://docs.example.com/{{.name}}"}
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: "{{.name}}"}
      sources:
        - repoURL: https://charts.example.com
          chart: shop
          targetRevision: 1.0.0
          helm:
            releaseName: "{{.name}}"
            valueFiles: ["$values/common.yaml", "$values/{{.name}}.yaml"]
            parameters: [{name: image.tag, value: v1}, {name: replicas, value: "2"}, {name: name, value: "{{.name}}"}]
            valuesObject: {%[5]s}
        - {repoURL: "https://git.example.com/values.git", targetRevision: main, ref: values}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true, ServerSideApply=true]
`, f.setName(set), !f.plain, generator, name, strings.Join(values, ", "), f.extra)
	if f.plain {
		return strings.ReplaceAll(text, "{{.", "{{")
	}
	return text
}

// status is a realistic one: 25 resources and 10 entries of history.
func status(app string) string {
	type object = map[string]any
	const at, revision = "2026-01-01T00:00:00Z", "6f1c0d2e9b7a48c3a5d1e0f2b3c4d5e6f7a8b9c0"
	sources := []object{
		{"repoURL": "https://charts.example.com", "chart": "shop", "targetRevision": "1.0.0", "helm": object{
			"releaseName": app, "valueFiles": []string{"$values/common.yaml", "$values/" + app + ".yaml"},
			"parameters": []object{{"name": "image.tag", "value": "v1"}, {"name": "replicas", "value": "2"}},
		}},
		{"repoURL": "https://git.example.com/values.git", "targetRevision": "main", "ref": "values"},
	}
	revisions := []string{"1.0.0", revision}
	var resources, results, history []object
	for i := range 25 {
		name := fmt.Sprintf("%s-part-%d", app, i)
		resources = append(resources, object{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": app, "name": name, "status": "Synced", "health": object{"status": "Healthy"}})
		results = append(results, object{
			"group": "apps", "version": "v1", "kind": "Deployment", "namespace": app, "name": name, "status": "Synced",
			"message": "deployment.apps/" + name + " configured", "hookPhase": "Running", "syncPhase": "Sync",
		})
	}
	for i := range 10 {
		history = append(history, object{"id": i, "deployedAt": at, "deployStartedAt": at, "revisions": revisions, "sources": sources})
	}
	return lab.JSON(object{"status": object{
		"health": object{"status": "Healthy"}, "reconciledAt": "2099-01-01T00:00:00Z", "resources": resources, "history": history,
		"summary": object{"images": []string{"registry.example.com/shop:v1"}},
		"sync": object{"status": "Synced", "revisions": revisions, "comparedTo": object{
			"destination": object{"server": "https://kubernetes.default.svc", "namespace": app}, "sources": sources,
		}},
		"operationState": object{
			"phase": "Succeeded", "startedAt": at, "finishedAt": at, "operation": object{"sync": object{"revisions": revisions}},
			"syncResult": object{"revision": "", "revisions": revisions, "sources": sources, "resources": results},
		},
	}})
}

// each runs f for the numbers below n, several at a time.
func each(t lab.T, n int, f func(i int) error) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return f(i) })
	}
	require.NoError(t, group.Wait())
}

// build creates the fleet, and gives each Application a status. With rules, every second one gets a kept edit.
func (f *fleet) build(argo *lab.Namespace) {
	t := argo.T
	each(t, f.clusters(), func(i int) error {
		return argo.TryCreate(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: a%[1]d, labels: {argocd.argoproj.io/secret-type: cluster, fleet: bench, cluster: a%[1]d}},
				stringData: {name: a%[1]d, server: "https://a%[1]d.example.com", config: "{}"}}`, i))
	})
	each(t, f.sets, func(i int) error { return argo.TryCreate(f.set(i)) })
	f.giveRules(argo, lab.Ours())
	controller := argo.Start(launch(lab.Ours(), f))
	controller.Settle(f.sets)
	controller.Kill()

	each(t, f.sets*f.apps, func(i int) error {
		app := f.appName(i/f.apps, i%f.apps)
		err := argo.TryPatch(lab.Application, app, "argocd-application-controller", status(app))
		switch {
		case err != nil || i%2 == 1 || !f.rules:
			return err
		case f.manager:
			return argo.TryPatch(lab.Application, app, "argocd-image-updater", `[{op: replace, path: /spec/sources/0/helm/parameters/1/value, value: "5"}]`)
		default:
			return argo.TryPatch(lab.Application, app, "billing", `metadata: {labels: {cost-centre: "7"}}`)
		}
	})
	controller = argo.Start(launch(lab.Ours(), f)) // brings the sets' status up to date
	controller.Settle(f.sets)
	controller.Kill()
}

// giveRules puts the rules where a binary reads them: in the ConfigMap for ours, in each set for stock.
func (f *fleet) giveRules(argo *lab.Namespace, binary string) {
	switch {
	case !f.rules:
	case binary == lab.Ours():
		params := map[string]string{"jsonPointers": lab.JSON(pointers), "jqPathExpressions": lab.JSON(f.expressions())}
		if f.manager {
			params["managedFieldsManagers"] = "argocd-image-updater"
		}
		argo.SetParams(params)
	default:
		pasted := pointers
		if f.manager { // the nearest that stock has
			pasted = append([]string{"/spec/sources/0/helm/parameters/1/value"}, pointers...)
		}
		each(argo.T, f.sets*f.apps, func(i int) error { // or stock would spend its time on removing the ledgers
			return argo.TryPatch(lab.Application, f.appName(i/f.apps, i%f.apps), "admin", "metadata: {annotations: {appset-ext/ledger: null}}")
		})
		each(argo.T, f.sets, func(i int) error {
			return argo.TryPatch(lab.ApplicationSet, f.setName(i), "admin",
				fmt.Sprintf(`spec: {ignoreApplicationDifferences: [{jsonPointers: %s, jqPathExpressions: %s}]}`, lab.JSON(pasted), lab.JSON(f.expressions())))
		})
	}
}
