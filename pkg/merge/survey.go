package merge

import (
	"context"
	"errors"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// An Item is one pointer, expression or manager of a rule that has an Application in scope.
type Item struct {
	Rule *globalignore.Rule
	Text string
	// Idle is true if the item selects nothing on either side.
	Idle bool
	// Excepted holds the pointers that take some or all of the item's reach away.
	Excepted []string
	// Err is why an expression failed.
	Err error
}

// Survey tells what each rule in scope finds in an Application, whether or not it differs there.
func (k *Keeper) Survey(ctx context.Context, generated *v1alpha1.Application, live Live) ([]Item, error) {
	j, err := k.newJob(generated, live)
	if err != nil {
		return nil, err
	}
	for i, r := range k.rules {
		if r.off() && r.AppliesTo(generated) {
			j.rules = append(j.rules, &k.rules[i])
		}
	}
	template, templateErr := k.templateParts(generated, live.Application).Map()
	current, liveErr := tree.PartsOf(live.Application).Map()
	if err := errors.Join(templateErr, liveErr, j.loadRest()); err != nil {
		return nil, err
	}

	var items []Item
	for _, r := range j.rules {
		for _, selector := range r.Selectors {
			item := Item{Rule: r.Rule, Text: selector.Text, Idle: true, Excepted: r.exceptions(selector.Reach())}
			for _, side := range []tree.Map{template, current} {
				paths, err := selector.SelectIn(ctx, j.document(side))
				_, found := without(side, paths)
				if item.Idle = item.Idle && !found && !slices.ContainsFunc(paths, isRoot); err != nil {
					item.Err = err
				}
			}
			items = append(items, item)
		}
		for i, pattern := range r.Managers {
			wrote := slices.ContainsFunc(live.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return r.Managers[i : i+1].Match(e.Manager) })
			wrote = wrote || slices.ContainsFunc(j.live.Record.Entries(), func(e ledger.Entry) bool { return pattern.Match(e.By) })
			items = append(items, Item{Rule: r.Rule, Text: pattern.String(), Idle: !wrote, Excepted: r.exceptions([]globalignore.Path{nil})})
		}
	}
	return items, nil
}

func isRoot(path globalignore.Path) bool { return len(path) == 0 }

func (r rule) exceptions(reach []globalignore.Path) []string {
	var pointers []string
	for _, path := range slices.Concat(r.Except, r.setExcept) {
		if slices.ContainsFunc(reach, path.Overlaps) {
			pointers = append(pointers, path.String())
		}
	}
	return pointers
}
