package pass

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A replay is the view's generator and renderer. It runs the real ones when the reconciler asks
// for parameters, and then hands back one desired Application for each.
type replay struct {
	utils.Render
	ctx  context.Context //nolint:containedctx // the Generator interface passes none
	pass *Pass
	next int
}

func (r *replay) GenerateParams(*v1alpha1.ApplicationSetGenerator, *v1alpha1.ApplicationSet, client.Client) ([]map[string]any, error) {
	p := r.pass
	p.Generate()
	if p.observer != nil {
		p.observer.Generated(p)
	}
	switch {
	case p.reason == v1alpha1.ApplicationSetReasonRenderTemplateParamsError:
		return make([]map[string]any, 1), nil // the reconciler tells the reason by who fails
	case p.GenerationError != nil:
		return nil, replayedError{p.GenerationError}
	}
	p.Decide(r.ctx)
	p.sets.pauseRollout()
	return make([]map[string]any, len(p.Items)), nil
}

func (r *replay) RenderTemplateParams(*v1alpha1.Application, *v1alpha1.ApplicationSetSyncPolicy, map[string]any, bool, []string) (*v1alpha1.Application, error) {
	if r.pass.GenerationError != nil {
		return nil, replayedError{r.pass.GenerationError}
	}
	r.next++
	return r.pass.shown(r.pass.Items[r.next-1]), nil
}

func (r *replay) GetTemplate(*v1alpha1.ApplicationSetGenerator) *v1alpha1.ApplicationSetTemplate {
	return &v1alpha1.ApplicationSetTemplate{}
}

// GetRequeueAfter returns the shortest polling interval of the real generators.
func (r *replay) GetRequeueAfter(*v1alpha1.ApplicationSetGenerator) time.Duration {
	var shortest time.Duration
	for i := range r.pass.Set.Spec.Generators {
		spec := &r.pass.Set.Spec.Generators[i]
		for _, generator := range generators.GetRelevantGenerators(spec, r.pass.runner.Reconciler.Generators) {
			if d := generator.GetRequeueAfter(spec); d != 0 && (shortest == 0 || d < shortest) {
				shortest = d
			}
		}
	}
	return shortest
}

// shown returns a desired Application as the reconciler gets it: with its own copy of what the
// reconciler changes in place. Of one that needs no write, it gets only what it validates.
func (p *Pass) shown(item *Item) *v1alpha1.Application {
	desired := item.Result.Desired
	app := &v1alpha1.Application{Name: desired.Name, Namespace: desired.Namespace, Operation: item.Generated.Operation}
	app.Spec.Project, app.Spec.Destination = desired.Spec.Project, desired.Spec.Destination
	if item.Result.Changed || p.Rolling {
		app.Labels, app.Spec = desired.Labels, desired.Spec
	}
	if item.Generated.Spec.Project == "" && app.Spec.Project == v1alpha1.DefaultAppProjectName {
		app.Spec.Project = "" // the reconciler validates the project before it fills in the default
	}
	if item.Result.Changed {
		app.Annotations, app.Finalizers = maps.Clone(desired.Annotations), slices.Clone(desired.Finalizers)
		if item.Live != nil { // the reconciler appends the live ones
			app.Finalizers = slices.DeleteFunc(app.Finalizers, func(f string) bool {
				return tree.IsDeleteHook(f) && slices.Contains(item.Live.Finalizers, f)
			})
		}
	}
	if p.Rolling {
		p.showForRollout(app, item)
	}
	return app
}

// showForRollout puts back what the template says about pruning.
func (p *Pass) showForRollout(app *v1alpha1.Application, item *Item) {
	app.Spec.SyncPolicy = app.Spec.SyncPolicy.DeepCopy()
	if generated := item.Generated.Spec.SyncPolicy; generated != nil && app.Spec.SyncPolicy != nil && item.Held == nil {
		app.Spec.SyncPolicy.Automated = generated.Automated.DeepCopy()
	}
}
