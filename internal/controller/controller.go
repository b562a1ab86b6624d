package controller

import (
	"context"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/report"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

type controller struct {
	connection argocd.Connection
	runner     *pass.Runner
	client     client.Client
	recorder   record.EventRecorder
	config     *configWatcher

	queue atomic.Pointer[queue] // nil until this replica leads
	sets  sync.Map              // types.NamespacedName -> *setState

	clustersReady   chan struct{}
	awaitingCluster sync.Map // the names of the sets that have a destination that was not found
}

// A setState is what is remembered of an ApplicationSet between passes.
type setState struct {
	reporter *report.Reporter
	// version is the newest resourceVersion that a pass has read or written.
	version string
	// last is nil if only a pass can tell what an edit means.
	last atomic.Pointer[generation]
}

// A generation is enough of a pass to judge later edits by.
type generation struct {
	config    *config
	keeper    *merge.Keeper
	generated map[string]*v1alpha1.Application
	rolling   bool
	warned    atomic.Bool // a pass has been asked for, to report a skipped rule
}

// Reconcile runs one pass.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if !c.connection.Allows(request.Namespace) {
		return reconcile.Result{}, nil
	}
	for _, ready := range []<-chan struct{}{c.config.ready, c.clustersReady, c.runner.Store.Synced()} {
		select {
		case <-ready:
		case <-ctx.Done():
			return reconcile.Result{}, nil
		}
	}

	known, _ := c.sets.LoadOrStore(request.NamespacedName, &setState{reporter: report.New(c.recorder, request.NamespacedName)})
	state := known.(*setState)
	set, err := c.readSet(ctx, request.NamespacedName, state)
	if apierrors.IsNotFound(err) {
		c.sets.Delete(request.NamespacedName)
		state.reporter.Close()
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}

	config := c.config.current.Load()
	p := c.runner.New(set, config.policy, config.broken)
	if set.DeletionTimestamp != nil {
		state.last.Store(nil)
	}
	result, err := p.Run(ctx, &observer{ctx, c, state, config})
	state.version = p.Stored().ResourceVersion
	if set.DeletionTimestamp == nil && ctx.Err() == nil {
		state.reporter.Finished(p)
	}
	return result, err
}

// readSet reads past the cache if that lacks the last pass's writes: a pass skips status writes
// that change nothing, so it must know what is stored.
func (c *controller) readSet(ctx context.Context, key types.NamespacedName, state *setState) (*v1alpha1.ApplicationSet, error) {
	set := &v1alpha1.ApplicationSet{}
	if err := c.client.Get(ctx, key, set); err != nil || !live.Newer(state.version, set.ResourceVersion) {
		return set, err
	}
	return c.runner.Sets.Get(ctx, key)
}

// An observer follows one pass.
type observer struct {
	ctx context.Context //nolint:containedctx // that of the pass
	*controller
	state *setState
	began *config
}

// Generated publishes the generation before the pass reads the live Applications, so that every
// edit is either in its snapshot or judged by its template.
func (o *observer) Generated(p *pass.Pass) {
	if p.GenerationError != nil || p.Keeper == nil {
		o.state.last.Store(nil)
		return
	}
	generated := make(map[string]*v1alpha1.Application, len(p.Items))
	for _, item := range p.Items {
		generated[item.Generated.Name] = item.Generated
	}
	o.state.last.Store(&generation{config: o.began, keeper: p.Keeper, generated: generated, rolling: p.Rolling})
}

func (o *observer) Decided(p *pass.Pass) {
	if p.Hold != nil {
		o.state.last.Store(nil) // any edit may end the hold
	}
	o.state.reporter.Decided(p, o.began.policy)
}

func (o *observer) MissedCluster(p *pass.Pass) {
	o.awaitingCluster.Store(client.ObjectKeyFromObject(p.Set), true)
}

// Superseded lets a rule that is added during a long rollout protect the Applications still to come.
func (o *observer) Superseded(p *pass.Pass) bool {
	if o.config.current.Load() != o.began {
		return true
	}
	var set v1alpha1.ApplicationSet
	if o.client.Get(o.ctx, client.ObjectKeyFromObject(p.Set), &set, client.UnsafeDisableDeepCopy) != nil || !live.Newer(set.ResourceVersion, p.Set.ResourceVersion) {
		return false
	}
	return !reflect.DeepEqual(set.Spec.IgnoreApplicationDifferences, p.Set.Spec.IgnoreApplicationDifferences) ||
		!maps.Equal(only(set.Annotations, envconfig.IsOurAnnotation), only(p.Set.Annotations, envconfig.IsOurAnnotation))
}

// only returns the entries whose keys pass a test.
func only(m map[string]string, wanted func(key string) bool) map[string]string {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(key, _ string) bool { return !wanted(key) })
	return m
}
