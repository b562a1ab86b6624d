package pass

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	apps         map[string]*remembered
	failed       atomic.Bool // a rule has failed or was slow, and a pass is on its way
}

// A remembered is a generated Application, without the room for a status that the whole type has.
type remembered struct {
	labels, annotations map[string]string
	finalizers          []string
	spec                v1alpha1.ApplicationSpec

	// valid holds for the project and destination that the pass saw.
	valid bool
	place place
}

// A place is what the reconciler validates of a spec.
type place struct{ project, server, cluster string }

func placeOf(spec *v1alpha1.ApplicationSpec) place {
	return place{spec.GetProject(), spec.Destination.Server, spec.Destination.Name}
}

// remember takes from the live Application whatever is the same there, so that it is in memory once.
func (p *Pass) remember(item *Item) *remembered {
	generated := item.Generated
	r := &remembered{generated.Labels, generated.Annotations, generated.Finalizers, generated.Spec, item.valid, placeOf(&item.Result.Desired.Spec)}
	if current := p.runner.Store.Get(client.ObjectKeyFromObject(generated)); current != nil {
		if tree.IdenticalSpecs(&r.spec, &current.Spec) {
			r.spec = current.Spec
		}
		if maps.Equal(r.labels, current.Labels) {
			r.labels = current.Labels
		}
	}
	return r
}

func (r *remembered) application(key client.ObjectKey) *v1alpha1.Application {
	return &v1alpha1.Application{
		Namespace: key.Namespace, Name: key.Name, Labels: r.labels, Annotations: r.annotations, Finalizers: r.finalizers, Spec: r.spec,
	}
}

// Generation returns what a pass that has run leaves behind, or nil if only another pass can tell
// what an edit means: any edit may end a hold.
func (p *Pass) Generation() *Generation {
	if p.byName == nil || p.Hold != nil {
		return nil
	}
	g := &Generation{
		Set: p.Set, Keeper: p.Keeper, runner: p.runner, rolling: p.Rolling, allowsUpdate: p.Policy.AllowUpdate(),
		apps: make(map[string]*remembered, len(p.byName)),
	}
	for name, item := range p.byName {
		g.apps[name] = p.remember(item)
	}
	return g
}

// ErrNeedsPass says that a change is one for Argo CD's reconciler.
var ErrNeedsPass = errors.New("it takes a pass")

// Keep brings one Application in line. It returns no item for one that the set does not generate.
// On any error, a pass should follow, which also puts the error in the set's conditions.
func (g *Generation) Keep(ctx context.Context, app *live.Application) (*Item, error) {
	last := g.apps[app.Name]
	if last == nil || app.Unreadable != nil {
		return nil, nil
	}
	item := &Item{Generated: last.application(app.Key()), Live: app}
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
		if placeOf(&target.Spec) != last.place {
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
