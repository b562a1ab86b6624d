package test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

func TestParityOfPolicies(t *testing.T) {
	tw := newTwins(t)
	for _, policy := range []string{"sync", "create-only", "create-update", "create-delete"} {
		tw.do(func(argo twin) {
			argo.Create(merged(t, shop, generating("a", "b"), fmt.Sprintf(
				`{metadata: {name: %[1]s}, spec: {syncPolicy: {applicationsSync: %[1]s, preserveResourcesOnDeletion: true}, template: {metadata: {name: "%[1]s-{{.name}}"}}}}`, policy)))
			argo.Await(policy + "-b")
			argo.Patch(lab.ApplicationSet, policy, "admin", merged(t, generating("a", "c"), "spec: {template: {spec: {source: {path: next}}}}"))
			argo.Await(policy + "-c")
		})
	}
	assert.Len(t, tw.ours.List(lab.Application), 10)
}

func TestParityOfPreservedFieldsAndTemplatePatch(t *testing.T) {
	tw := newTwins(t, "--preserved-labels=flag", "--preserved-annotations=flag", "--max-resources-status-count=1")
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, generating("a", "b"), `spec: {preservedFields: {labels: [set], annotations: [set]}, template: {metadata: {labels: {set: template}}},
			templatePatch: "spec: {project: other, syncPolicy: {automated: {prune: {{ eq .name \"a\" }} }}}"}`))
		argo.Await("shop-a", "/spec/syncPolicy/automated/prune", "true")
	})
	tw.do(func(argo twin) {
		argo.Patch(lab.Application, "shop-a", "someone", `metadata: {labels: {flag: a, set: a, stray: a},
			annotations: {flag: a, set: a, stray: a, notified.notifications.argoproj.io: a, argocd.argoproj.io/refresh: hard, argocd.argoproj.io/hydrate: normal},
			finalizers: [example.com/stray, post-delete-finalizer.argocd.argoproj.io, pre-delete-finalizer.argocd.argoproj.io/cleanup]}`)
		argo.Await("shop-a", "/metadata/labels", "{flag: a, set: a}")
	})
}

func TestParityOfErrors(t *testing.T) {
	tw := newTwins(t)
	tw.do(func(argo twin) {
		argo.Create(shop)
		argo.Await("shop-a")
	})
	for _, c := range []struct{ patch, want string }{
		{`spec: {goTemplateOptions: [missingkey=error], template: {spec: {source: {path: "{{.missing}}"}}}}`, "RenderTemplateParamsError"},
		{`spec: {templatePatch: "spec: ["}`, "converting template to json"},
		{`spec: {generators: [{matrix: {generators: [{list: {elements: []}}]}}]}`, "ApplicationGenerationFromParamsError"},
		{generating("a", "a"), "duplicate name"},
		{`spec: {template: {spec: {project: missing}}}`, "project missing which does not exist"},
		{`spec: {template: {spec: {project: ""}}}`, "project  which does not exist"},
		{`spec: {template: {spec: {destination: {server: "https://unknown.example.com"}}}}`, "destination spec is invalid"},
		{`{}`, "ApplicationSetUpToDate"},
	} {
		tw.do(func(argo twin) {
			spec := argo.Get(lab.ApplicationSet, "shop")
			require.NoError(t, spec.UnmarshalJSON([]byte(merged(t, shop, c.patch))))
			argo.change(`[{"op":"replace","path":"/spec","value":` + spec.At("/spec") + `}]`)
			awaitText(t, conditionsOf(argo.Namespace), c.want)
		})
	}
}

func TestParityOfAdoptionDeletionAndOrphaning(t *testing.T) {
	tw := newTwins(t)
	const status = `{history: [{id: 1, deployedAt: "2026-01-01T00:00:00Z", initiatedBy: {}, source: {repoURL: ""}}], resources: [{name: kept}],
		health: {}, sourceHydrator: {}, summary: {}, sync: {status: Synced, comparedTo: {destination: {}, source: {repoURL: ""}}}}`
	tw.do(func(argo twin) {
		argo.Create(clusterSecret("eu"))
		for name, server := range map[string]string{"a": "https://kubernetes.default.svc", "b": "https://eu.example.com"} {
			argo.Create(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop-%s, labels: {old: a}},
				spec: {project: default, destination: {server: %q}}, status: %s}`, name, server, status))
		}
		argo.Create(merged(t, shop, generating("a", "b", "c"), `{metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}`))
		argo.Await("shop-b", "/metadata/ownerReferences/0/name", "shop")
	})
	tw.do(func(argo twin) { // shop-b waits for its finalizer, which shop-c loses as its destination is unknown
		argo.change("spec: {syncPolicy: {applicationsSync: create-only}}")
		argo.Refresh("shop")
		argo.Patch(lab.Application, "shop-c", "someone", put("/spec/destination/server", "https://gone.example.com"))
		argo.Refresh("shop")
		argo.change(merged(t, generating("a"), "spec: {syncPolicy: {applicationsSync: sync}}"))
		awaitGone(argo.Namespace, "shop-b")
		awaitGone(argo.Namespace, "shop-c")
	})
	assert.Len(t, tw.ours.List(lab.Application), 2)

	for _, argo := range []twin{tw.stock, tw.ours} {
		argo.change("spec: {syncPolicy: {applicationsSync: create-update}}")
		argo.Refresh("shop")
		argo.Delete(lab.ApplicationSet, "shop")
		argo.Await("shop-a", "/metadata/ownerReferences", lab.Absent, "/status/resources", "[{name: kept}]", "/status/history/0/id", "1")
	}
	tw.do(func(twin) {})
}

func TestParityOfARolloutAndReverseDeletion(t *testing.T) {
	tw := newTwins(t, progressive...)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, generating("a", "b"), rollingByName,
			"spec: {strategy: {deletionOrder: Reverse}, template: {spec: {syncPolicy: {automated: {prune: true}, syncOptions: [A=b]}}}}"))
		argo.Await("shop-a", "/operation/sync", "{prune: true, syncOptions: [A=b]}")
	})
	require.NoError(t, tw.ours.Check(lab.Application, "shop-b", "/operation", lab.Absent))
	tw.do(func(argo twin) { finishSync(argo.Namespace, "shop-a") })
	tw.do(func(argo twin) {
		finishSync(argo.Namespace, "shop-b")
		awaitText(t, conditionsOf(argo.Namespace), "Rollout has completed")
	})
	tw.do(func(argo twin) {
		argo.Delete(lab.ApplicationSet, "shop")
		awaitGone(argo.Namespace, "shop-b")
	})
	require.NoError(t, tw.ours.Check(lab.Application, "shop-a", "/metadata/deletionTimestamp", lab.Absent))
	tw.do(func(argo twin) {
		for _, app := range []string{"shop-b", "shop-a"} {
			awaitGone(argo.Namespace, app)
			argo.Patch(lab.Application, app, "argocd-application-controller", "metadata: {finalizers: null}")
		}
		awaitText(t, func() string { return fmt.Sprint(len(argo.List(lab.ApplicationSet))) }, "^0$")
	})
}

func TestParityInAnyNamespace(t *testing.T) {
	t.Parallel()
	var teams []*lab.Namespace
	for _, binary := range []string{lab.Stock(), lab.Ours()} {
		argo := cluster.InstallArgoCD(t, "")
		team := cluster.Namespace(t, argo.Name+"-team")
		allowEverywhere(t, argo)
		team.Create(shop)
		argo.Start(lab.Launch{Binary: binary, Args: []string{"--applicationset-namespaces", argo.Name + "-t*", "--allowed-scm-providers=https://git.example.com/"}})
		team.Await("shop-a")
		teams = append(teams, team)
	}
	lab.Eventually(t, lab.Patience, func() error { return sameObjects(teams[0], teams[1]) })
}

func TestDryRunChangesNothing(t *testing.T) {
	argo := install(t)
	argo.Create(merged(t, shop, generating("a", "b"), "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"))
	first := argo.Start(lab.Launch{})
	argo.Await("shop-b")
	first.Settle(1)
	first.Kill()
	argo.Patch(lab.ApplicationSet, "shop", "admin", merged(t, generating("a", "c"), "spec: {template: {spec: {source: {path: next}}}}"))
	before := stored(argo)

	for _, binary := range []string{lab.Stock(), lab.Ours()} {
		controller := argo.Start(lab.Launch{Binary: binary, Args: []string{"--dry-run"}})
		awaitText(t, controller.Log, "(?s)updated Application.*created Application.*Deleted application")
		controller.Settle(1)
		controller.Kill()
		assert.Equal(t, before, stored(argo), binary)
	}
}

func TestTakingOverFromStockChangesOnlyTheLedger(t *testing.T) {
	argo := install(t)
	argo.Create(merged(t, shop, generating("a", "b", "c"), onChart, `spec: {template: {spec: {syncPolicy: {automated: {prune: true}}}}, ignoreApplicationDifferences: [
		{jsonPointers: [/spec/syncPolicy, /metadata/labels/team, /spec/replicas], jqPathExpressions: [".spec.sources[].chart", ".spec.source.helm.parameters[]"]},
		{name: shop-b, jsonPointers: [/spec/sources/0/helm/parameters/0]}]}`))
	stock := argo.Start(lab.Launch{Binary: lab.Stock()})
	argo.Await("shop-c")
	argo.Patch(lab.Application, "shop-a", "someone", "{metadata: {labels: {team: a}}, spec: {syncPolicy: {automated: null}}}")
	argo.Patch(lab.Application, "shop-b", "someone", put("/spec/sources/0/helm/parameters/0/name", "renamed"))
	argo.Patch(lab.Application, "shop-c", "someone", put("/spec/sources/0/chart", "other"))
	argo.Refresh("shop")
	stock.Settle(1)
	stock.Kill()
	require.NoError(t, argo.Check(lab.Application, "shop-c", "/spec/sources/0/chart", "other"))
	withoutLedgers := func() (all []string) {
		for _, app := range argo.List(lab.Application) {
			all = append(all, app.At("/spec"), app.At("/metadata/labels"), app.At("/metadata/finalizers"), app.At("/metadata/ownerReferences"))
			assert.Subset(t, []string{"appset-ext/ledger"}, slices.Collect(maps.Keys(app.GetAnnotations())))
		}
		return all
	}
	before := withoutLedgers()

	for i, p := range []params{nil, {"managedFieldsManagers": "updater", "jsonPointers": "/spec/info"}} {
		argo.SetParams(p)
		tap := argo.Tap()
		ours := argo.Start(lab.Launch{As: tap.Config})
		ours.Settle(1)
		ours.Kill()
		assert.Equal(t, []int{3, 0}[i], tap.ApplicationWrites(), "one ledger for each Application with a kept difference")
		assert.Equal(t, before, withoutLedgers())
	}
}

func matches(pattern, text string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestWeHaveEveryFlagAndVariableOfStock(t *testing.T) {
	t.Parallel()
	source := lab.ReadFile(t, lab.ArgoPath("cmd/argocd-applicationset-controller/commands/applicationset_controller.go"))

	// A variable sets the default of a flag, so the help shows it.
	var variables []string
	for _, name := range matches(`"(ARGOCD_[A-Z_]+)"`, source) {
		variables = append(variables, name+"=7")
	}
	require.Greater(t, len(variables), 30)
	flags := func(binary string) []string {
		help := lab.Command{Binary: binary, Args: []string{"--help"}, Env: variables}.Run(t).Stdout
		return matches(`(?m)^ +((?:-., )?--.*)$`, regexp.MustCompile(`(\S) +`).ReplaceAllString(help, "$1 "))
	}
	stockFlags := slices.DeleteFunc(flags(lab.Stock()), func(line string) bool { return strings.Contains(line, "--help") })
	require.Greater(t, len(stockFlags), 60)
	assert.Subset(t, flags(lab.Ours()), stockFlags)

	// Having a flag is not using it: each must be read by name, as must each variable that has no flag.
	var ours string
	for _, file := range []string{"argocd/options.go", "argocd/runner.go", "argocd/connection.go", "controller/manager.go", "controller/watches.go"} {
		ours += lab.ReadFile(t, lab.Path("internal/"+file))
	}
	for _, name := range append(matches(`Var\(&[\w.]+, ("[a-z-]+")`, source), matches(`(common\.Env\w+)`, source)...) {
		if !strings.Contains(ours, name) {
			t.Errorf("%s is not read", name)
		}
	}
}

func TestWeHaveEveryMetricOfStock(t *testing.T) {
	tw := newTwins(t, append(progressive, "--metrics-applicationset-labels=team")...)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, rollingByName))
		finishSync(argo.Namespace, "shop-a")
	})
	const family = `(?m)^# TYPE (.*)$`
	theirs := matches(family, string(tw.stock.controller.Metrics()))
	require.Greater(t, len(theirs), 50)
	assert.Subset(t, matches(family, string(tw.ours.controller.Metrics())), theirs)
}
