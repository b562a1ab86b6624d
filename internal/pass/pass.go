// Package pass runs Argo CD's reconciler once over one ApplicationSet, with the rules applied.
//
// The reconciler is shown a view of the set whose one generator replays the desired Applications.
// It validates them, applies the set's policy, drives progressive syncs and writes the set's
// status, all as it does in Argo CD's controller.
package pass

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers"
	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/progressivesync"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appclientset "github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned"
	log "github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/render"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A Runner has what all passes share.
type Runner struct {
	// Reconciler is the pattern for each pass's own, with the real client and generators.
	Reconciler   controllers.ApplicationSetReconciler
	APIReader    client.Reader
	AppClientset appclientset.Interface
	Sets         *live.Sets
	Store        *live.Store
	Writer       Writer
}

// A Writer makes a pass's writes to Applications. [live.Store] is the real one.
type Writer interface {
	Create(ctx context.Context, target live.Target) (stored *live.Application, err error)
	Update(ctx context.Context, key types.NamespacedName, plan live.Plan) (stored *live.Application, err error)
	Delete(ctx context.Context, app *v1alpha1.Application, options *metav1.DeleteOptions) error
}

// An Observer follows a pass.
type Observer interface {
	// Generated is called before the live Applications are read.
	Generated(*Pass)
	// Superseded is asked before each update, whether the rules have changed since the pass began.
	Superseded(*Pass) bool
	// MissedCluster is called when a destination is not among the clusters.
	MissedCluster(*Pass)
}

// A Pass is one run over one ApplicationSet.
type Pass struct {
	// Set is the ApplicationSet as the pass began with it.
	Set *v1alpha1.ApplicationSet
	// Keeper is nil if the rules are broken.
	Keeper *merge.Keeper
	// Faults are those of the set's own rules.
	Faults globalignore.Faults
	// Rolling is true under RollingSync.
	Rolling bool
	// Policy says which writes are allowed.
	Policy v1alpha1.ApplicationsSyncPolicy
	// NoDeletes is why Policy allows no deletes although the set's own would, or nil.
	NoDeletes error
	// Hold is why some or all updates are skipped, or nil.
	Hold error
	// GenerationError is why there are no Items, or nil.
	GenerationError error
	// Items has one entry for each generated Application.
	Items []*Item

	runner   *Runner
	observer Observer
	log      *log.Entry
	byName   map[string]*Item
	reason   v1alpha1.ApplicationSetReasonType
	sets     *setClient
	deferred atomic.Bool
	// noWrites is why the set is left alone, and unreadable why one of its Applications is.
	noWrites, unreadable error
	contended            atomic.Pointer[error]
}

// Rules are the global rules, as far as they are known.
type Rules struct {
	Policy globalignore.Policy
	// Outdated is true if the ConfigMap has been refused since Policy was read from it.
	Outdated bool
	// Broken, unless nil, is why there is no Policy at all. It holds every update.
	Broken error
}

// New prepares a pass, which takes the set for its own.
func (r *Runner) New(set *v1alpha1.ApplicationSet, global Rules) *Pass {
	p := &Pass{
		Set: set, Hold: global.Broken, runner: r, log: log.WithField("applicationset", client.ObjectKeyFromObject(set)),
		Rolling: r.Reconciler.EnableProgressiveSyncs && progressivesync.RollingSyncStrategyEnabled(set),
	}
	p.Keeper, p.Faults = merge.New(global.Policy, set, merge.Options{
		Namespace: r.Reconciler.ArgoCDNamespace, RollingSync: p.Rolling, GlobalRulesOutdated: global.Outdated,
		PreservedLabels: r.Reconciler.GlobalPreservedLabels, PreservedAnnotations: r.Reconciler.GlobalPreservedAnnotations,
	})
	if p.Hold == nil {
		p.Hold = p.Faults.Err()
	}
	if p.Hold != nil {
		p.Keeper = nil
	}
	p.Policy = utils.DefaultPolicy(set.Spec.SyncPolicy, r.Reconciler.Policy, r.Reconciler.EnablePolicyOverride)
	if p.noWrites, p.NoDeletes = checkUnderstood(set, r.Sets.Gap(set)); p.NoDeletes != nil && set.DeletionTimestamp == nil {
		p.Policy = withoutDeletes(p.Policy)
	}
	p.sets = &setClient{pass: p, current: set}
	return p
}

// Item returns the generated Application of a name, or nil.
func (p *Pass) Item(name string) *Item { return p.byName[name] }

// Stored returns the ApplicationSet with the writes of the pass.
func (p *Pass) Stored() *v1alpha1.ApplicationSet { return p.sets.current }

// Run runs Argo CD's reconciler. The observer may be nil.
func (p *Pass) Run(ctx context.Context, observer Observer) (reconcile.Result, error) {
	const holdRetry, contendedRetry, deferredRetry = 30 * time.Second, 500 * time.Millisecond, 20 * time.Millisecond
	if err := p.runner.Sets.Gap(p.Set).Unreadable; err != nil && p.Set.DeletionTimestamp != nil {
		return reconcile.Result{}, reconcile.TerminalError(p.noWrites) // its policy on deletes is not known
	}
	p.observer = observer
	reconciler, replay := p.runner.Reconciler, &replay{ctx: ctx, pass: p}
	reconciler.Client = newClient(p)
	reconciler.Policy, reconciler.EnablePolicyOverride = p.Policy, false
	reconciler.Generators, reconciler.Renderer = map[string]generators.Generator{"List": replay}, replay
	reconciler.GlobalPreservedLabels, reconciler.GlobalPreservedAnnotations = nil, nil // Keep has seen to them
	reconciler.Recorder = quietRecorder{reconciler.Recorder}
	reconciler.ArgoDB = &clusterMemo{ArgoDB: reconciler.ArgoDB, missed: func() {
		if observer != nil {
			observer.MissedCluster(p)
		}
	}}
	reconciler.ProgressiveSyncManager = progressivesync.NewManager(reconciler.Client, p.runner.APIReader, p.runner.AppClientset, &reconciler)

	result, err := reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(p.Set)})
	switch {
	case err != nil:
	case p.deferred.Load():
		result.RequeueAfter = deferredRetry
	case p.contention() != nil:
		result.RequeueAfter = contendedRetry
	case p.Hold != nil && p.Keeper != nil && (result.RequeueAfter == 0 || result.RequeueAfter > holdRetry):
		result.RequeueAfter = holdRetry
	}
	return result, err
}

// Generate fills in the Items' generated Applications. Run does that by itself.
func (p *Pass) Generate() {
	if p.byName != nil {
		return
	}
	if p.GenerationError = p.noWrites; p.noWrites != nil {
		return
	}
	stock := &p.runner.Reconciler
	// Only errors: the reconciler logs the count again, when the Applications are replayed to it.
	quiet := p.log.Dup()
	quiet.Logger = &log.Logger{Out: p.log.Logger.Out, Formatter: p.log.Logger.Formatter, Level: min(log.GetLevel(), log.WarnLevel)}
	var generated []v1alpha1.Application
	generated, p.reason, p.GenerationError = template.GenerateApplications(quiet, *p.Set, stock.Generators, &render.Renderer{}, stock.Client)
	if p.GenerationError != nil {
		return
	}
	p.byName = make(map[string]*Item, len(generated))
	for i := range generated {
		p.addItem(&generated[i])
	}
}

// GenerateAs takes the generated Applications of another pass over the same set, and so spares the generators.
func (p *Pass) GenerateAs(other *Pass) {
	p.byName = make(map[string]*Item, len(other.Items))
	for _, item := range other.Items {
		p.addItem(item.Generated)
	}
}

func (p *Pass) addItem(generated *v1alpha1.Application) {
	item := &Item{Generated: generated}
	if p.Items = append(p.Items, item); p.byName[generated.Name] == nil {
		p.byName[generated.Name] = item
	}
}

// Decide reads the live Applications once, and fills in each Item's result. Run does that by itself.
func (p *Pass) Decide(ctx context.Context) {
	var failed *Item // the first by name, so that the set's condition does not depend on a generator's order
	for _, item := range p.Items {
		item.Live = p.runner.Store.Get(types.NamespacedName{Namespace: p.Set.Namespace, Name: item.Generated.Name})
		if item.unreadable() {
			item.Result, item.Held = merge.Result{Desired: item.Generated}, item.Live.Unreadable
			p.unreadable = cmp.Or(p.unreadable, item.Held)
		}
		if p.Keeper == nil || item.unreadable() {
			continue
		}
		item.Held = item.keep(ctx, p.runner, p.Keeper, item.Live)
		if item.Held != nil && (failed == nil || item.Generated.Name < failed.Generated.Name) {
			failed = item
		}
	}
	if failed != nil {
		p.Hold = fmt.Errorf("in %s: %w", globalignore.Quote(failed.Generated.Name), failed.Held)
	}

	for _, item := range p.Items {
		switch {
		case item.Live == nil && item.Result.Desired == nil: // creating goes on, with no rules
			item.Held = item.keep(ctx, p.runner, new(merge.Keeper), nil)
		case item.Live == nil || p.Hold == nil || item.unreadable():
		// Under RollingSync, later steps must not get a change that the first never got.
		case item.Held != nil || p.Keeper == nil || p.Rolling:
			item.Result, item.Held = merge.Result{Desired: &item.Live.Application}, cmp.Or(item.Held, p.Hold)
		}
	}
}

// contention returns why an update could not be made in this pass, or nil.
func (p *Pass) contention() error {
	if err := p.contended.Load(); err != nil {
		return *err
	}
	return nil
}
