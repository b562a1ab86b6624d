package pass

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Generation is enough of a finished pass to keep single Applications by, with no generator.
// It writes only where that pass would have.
type Generation struct {
	// Set is the ApplicationSet as the pass began with it.
	Set    *v1alpha1.ApplicationSet
	Keeper *merge.Keeper

	runner       *Runner
	rolling      bool
	allowsUpdate bool
	apps         map[string]remembered
	failed       atomic.Bool // a rule has failed or was slow, and a pass is on its way
}

type remembered struct {
	generated *v1alpha1.Application
	// valid holds for the project and destination that the pass saw.
	valid       bool
	project     string
	destination v1alpha1.ApplicationDestination
}

// Generation returns what a pass that has run leaves behind, or nil if only another pass can tell
// what an edit means: any edit may end a hold.
func (p *Pass) Generation() *Generation {
	if p.byName == nil || p.Hold != nil {
		return nil
	}
	g := &Generation{
		Set: p.Set, Keeper: p.Keeper, runner: p.runner, rolling: p.Rolling, allowsUpdate: p.Policy.AllowUpdate(),
		apps: make(map[string]remembered, len(p.byName)),
	}
	for name, item := range p.byName {
		spec := &item.Result.Desired.Spec
		g.apps[name] = remembered{item.Generated, item.valid, spec.GetProject(), spec.Destination}
	}
	return g
}

// ErrNeedsPass says that a change is one for Argo CD's reconciler.
var ErrNeedsPass = errors.New("it takes a pass")

// Keep brings one Application in line. It returns no item for one that the set does not generate.
// On any error, a pass should follow, which also puts the error in the set's conditions.
func (g *Generation) Keep(ctx context.Context, app *live.Application) (*Item, error) {
	last, ok := g.apps[app.Name]
	item := &Item{Generated: last.generated, Live: app}
	if !ok || item.unreadable() {
		return nil, nil
	}
	// All sets share these workers, so slow rules are left to their own set's pass.
	const patience = 500 * time.Millisecond
	impatient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if g.failed.Load() {
		return nil, ErrNeedsPass
	}
	if err := item.keep(impatient, g.runner, g.Keeper, app); err != nil {
		g.failed.Store(true)
		return item, err
	}
	if !g.allowsUpdate {
		return item, nil
	}

	check := func(target *v1alpha1.Application) error {
		if target.Spec.GetProject() != last.project || target.Spec.Destination.Server != last.destination.Server || target.Spec.Destination.Name != last.destination.Name {
			return ErrNeedsPass // to be validated
		}
		if g.rolling && item.Result.FieldsChanged && !tree.SameSpec(&target.Spec, &item.Live.Spec) {
			return ErrNeedsPass // to be rolled out
		}
		return nil
	}
	if err := check(item.Result.Desired); err != nil || !item.Result.Changed || !last.valid {
		return item, err
	}
	err := item.write(ctx, g.runner, g.Keeper, check)
	if item.Updated {
		g.runner.announceUpdate(g.Set, item, item.Result.FieldsChanged)
	}
	return item, err
}
