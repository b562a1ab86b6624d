package main

import (
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
	"github.com/appset-ext/appset-ext/test/lab/repos"
)

// A fleet is a number of like ApplicationSets, and what is measured on them.
type fleet struct {
	name       string
	sets, apps int // apps is for each set

	plain       bool   // without Go templates
	rules       *rules // nil for none
	generator   string // list, unless matrix, git, clusters, or one cluster
	values      int    // keys in a valuesObject
	parameters  int    // more Helm parameters
	smallStatus bool
	extra       string   // more of the set's spec
	args        []string // more flags

	// commands times the commands too, and alone leaves stock out.
	commands, alone bool
	works           []work

	repoURL string // once it is built
}

func (f *fleet) title() string { return fmt.Sprintf("%s (%d × %d)", f.name, f.sets, f.apps) }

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
	case "git":
		generator = fmt.Sprintf(`git: {repoURL: %q, revision: main, files: [{path: "apps/*/config.json"}], requeueAfterSeconds: 3600}`, f.repoURL)
	case "clusters":
		generator = "clusters: {selector: {matchLabels: {fleet: bench}}}"
	case "one cluster":
		generator = fmt.Sprintf("clusters: {selector: {matchLabels: {cluster: a%d}}}", set%f.clusters())
	}
	values := []string{`host: "{{.name}}.example.com"`}
	for i := range f.values / 10 {
		values = append(values, fmt.Sprintf("part%d: {enabled: true, replicas: 2, image: registry.example.com/part, ports: [80, 443], limits: {cpu: 1, memory: 1Gi}, a: b, c: d, e: f}", i))
	}
	var parameters strings.Builder
	for i := range f.parameters {
		fmt.Fprintf(&parameters, ", {name: part%d.enabled, value: on-%[1]d}", i)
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
            parameters: [{name: image.tag, value: v1}, {name: replicas, value: "2"}, {name: name, value: "{{.name}}"}%[7]s]
            valuesObject: {%[5]s}
        - {repoURL: "https://git.example.com/values.git", targetRevision: main, ref: values}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true, ServerSideApply=true]
`, f.setName(set), !f.plain, generator, name, strings.Join(values, ", "), f.extra, &parameters)
	if f.plain {
		return strings.ReplaceAll(text, "{{.", "{{")
	}
	return text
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
	if f.generator == "git" {
		files, repo := map[string]string{}, repos.New(t)
		for i := range f.apps {
			files[fmt.Sprintf("apps/a%d/config.json", i)] = fmt.Sprintf(`{"name": "a%d"}`, i)
		}
		repo.Commit(files)
		f.repoURL, f.args = repo.URL, repos.StartServer(t)
	}
	each(t, f.clusters(), func(i int) error {
		return argo.TryCreate(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: a%[1]d, labels: {argocd.argoproj.io/secret-type: cluster, fleet: bench, cluster: a%[1]d}},
				stringData: {name: a%[1]d, server: "https://a%[1]d.example.com", config: "{}"}}`, i))
	})
	each(t, f.sets, func(i int) error { return argo.TryCreate(f.set(i)) })
	f.giveRules(argo, lab.Ours())
	f.startOurs(argo).Kill()

	resources, syncs := 25, 10
	if f.smallStatus {
		resources, syncs = 3, 1
	}
	each(t, f.sets*f.apps, func(i int) error {
		app := f.appName(i/f.apps, i%f.apps)
		err := argo.TryPatch(lab.Application, app, "argocd-application-controller", status(app, resources, syncs))
		if err != nil || i%2 == 1 || f.rules == nil {
			return err
		}
		return argo.TryPatch(lab.Application, app, f.rules.editor, f.rules.edit)
	})
	f.startOurs(argo).Kill() // writes the ledgers, and brings the sets' status up to date
}

// startOurs returns a controller that has come to rest.
func (f *fleet) startOurs(argo *lab.Namespace) *lab.Controller {
	controller := argo.Start(f.launch(lab.Ours()))
	newMeter(argo.T, controller).untilIdle(f.sets)
	return controller
}

func (f *fleet) launch(binary string) lab.Launch {
	return lab.Launch{
		Binary: binary, Args: append([]string{"--concurrent-application-updates=10"}, f.args...),
		Env: []string{"ARGOCD_K8S_CLIENT_QPS=2000"},
	}
}
