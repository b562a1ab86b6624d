package main

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/test/lab"
)

// rules are a fleet's, in the form that each binary reads.
type rules struct {
	// params go in the ConfigMap, for ours. Without any, ours gets the pasted rules too.
	params map[string]string
	// pasted go in each set, for stock. They are the nearest that it has.
	pasted v1alpha1.ApplicationSetIgnoreDifferences
	// edit is a patch that the rules keep, and editor its manager.
	editor, edit string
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

// usualRules are five pointers and five jq expressions, and any more expressions.
func usualRules(more ...string) *rules {
	all := slices.Concat(more, expressions)
	return &rules{
		params: map[string]string{"jsonPointers": lab.JSON(pointers), "jqPathExpressions": lab.JSON(all)},
		pasted: v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: pointers, JQPathExpressions: all}},
		editor: "billing", edit: `metadata: {labels: {cost-centre: "7"}}`,
	}
}

// ownRules are the usual ones, left in each set.
func ownRules() *rules {
	r := usualRules()
	r.params = nil
	return r
}

// managerRules add a manager to the usual ones. Its edit is inside spec.sources.
func managerRules() *rules {
	const replicas = "/spec/sources/0/helm/parameters/1/value"
	r := usualRules()
	r.editor, r.edit = "argocd-image-updater", `[{op: replace, path: `+replicas+`, value: "5"}]`
	r.params["managedFieldsManagers"] = r.editor
	r.pasted[0].JSONPointers = append([]string{replicas}, pointers...)
	return r
}

// expiringRules are the usual ones, but keep only edits, and those at the pointers only for a day.
func expiringRules() *rules {
	r := usualRules()
	r.params = map[string]string{"rules": fmt.Sprintf(`[{jsonPointers: %s, expiresAfter: 1d, notice: true}, {jqPathExpressions: %s, onlyEdits: true}]`,
		lab.JSON(pointers), lab.JSON(expressions))}
	return r
}

// manyRules are 500 with 4,000 items, a quarter of them jq. Every Application is in the scope of all.
func manyRules() *rules {
	r := usualRules()
	r.edit = `[{op: replace, path: /spec/sources/0/helm/parameters/0/value, value: v7}]` // 500 expressions can reach it
	for i := range 499 {
		var rule v1alpha1.ApplicationSetResourceIgnoreDifferences
		for j := range 6 {
			rule.JSONPointers = append(rule.JSONPointers, fmt.Sprintf("/metadata/labels/team-%d-%d", i, j))
		}
		rule.JQPathExpressions = []string{
			fmt.Sprintf(`.spec.sources[].helm.parameters[]? | select(.name == "part%d.tag")`, i),
			fmt.Sprintf(`.spec.info[]? | select(.name == "team-%d") | .value`, i),
		}
		r.pasted = append(r.pasted, rule)
	}
	r.params = map[string]string{"rules": lab.JSON(r.pasted)}
	return r
}

// giveRules puts the fleet's rules where a binary reads them.
func (f *fleet) giveRules(argo *lab.Namespace, binary string) {
	if f.rules == nil {
		return
	}
	pasted := f.rules.pasted
	if binary == lab.Stock() {
		each(argo.T, f.sets*f.apps, func(i int) error { // or stock would spend its time on removing them
			return argo.TryPatch(lab.Application, f.appName(i/f.apps, i%f.apps), "admin",
				"metadata: {annotations: {appset-ext/ledger: null, notice.argocd.argoproj.io/content: null}}")
		})
	} else if f.rules.params != nil {
		argo.SetParams(f.rules.params)
		pasted = nil
	}
	each(argo.T, f.sets, func(i int) error {
		return argo.TryPatch(lab.ApplicationSet, f.setName(i), "admin", `{"spec": {"ignoreApplicationDifferences": `+lab.JSON(pasted)+`}}`)
	})
}
