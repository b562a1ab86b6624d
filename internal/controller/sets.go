package controller

import (
	"context"
	"maps"
	"reflect"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/report"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// runPass serves the queue of sets.
func (c *controller) runPass(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	if !c.connection.Allows(key.Namespace) || !c.awaitCaches(ctx) {
		return reconcile.Result{}, nil
	}
	known, _ := c.sets.LoadOrStore(key, &setState{reporter: report.New(c.recorder, key)})
	state := known.(*setState)
	set, err := c.readSet(ctx, key, state)
	if apierrors.IsNotFound(err) {
		c.sets.Delete(key)
		state.reporter.Close()
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	// One commit may move a rule from the set to the ConfigMap, whose watch can be behind.
	if state.ruled != nil && !sameOwnRules(state.ruled, set) {
		if err := c.config.readAfresh(ctx); err != nil {
			return reconcile.Result{}, err
		}
	}

	config := c.config.current.Load()
	p := c.runner.New(set, config.Rules)
	result, err := p.Run(ctx, &observer{ctx, c, state, config})
	state.ruled, state.version = set, p.Stored().ResourceVersion
	c.finishPass(key, state, config, p)
	if set.DeletionTimestamp == nil && ctx.Err() == nil {
		state.reporter.Pass(p)
	}
	return result, err
}

func (c *controller) awaitCaches(ctx context.Context) bool {
	for _, ready := range []<-chan struct{}{c.config.ready, c.clustersReady, c.tasksReady, c.runner.Store.Synced()} {
		select {
		case <-ready:
		case <-ctx.Done():
			return false
		}
	}
	return true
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

func sameOwnRules(a, b *v1alpha1.ApplicationSet) bool {
	return reflect.DeepEqual(a.Spec.IgnoreApplicationDifferences, b.Spec.IgnoreApplicationDifferences) &&
		maps.Equal(only(a.Annotations, envconfig.IsOurAnnotation), only(b.Annotations, envconfig.IsOurAnnotation))
}

// finishPass hands the set's Applications back to their own queue.
func (c *controller) finishPass(key types.NamespacedName, state *setState, config *config, p *pass.Pass) {
	generation := p.Generation()
	state.mu.Lock()
	state.generation, state.config, state.passing = generation, config, false
	state.mu.Unlock()

	for name := range state.postponed.Range {
		state.postponed.Delete(name)
		c.addTask(task{key: types.NamespacedName{Namespace: key.Namespace, Name: name.(string)}}, 0)
	}
	if generation == nil {
		state.readsStatus.Store(false)
	} else {
		for _, item := range p.Items {
			if t := (task{key: client.ObjectKeyFromObject(item.Generated)}); item.Mutated {
				c.addTask(t, 0) // what the webhook did may need an entry
			} else if !item.Result.Deadline.IsZero() {
				c.addTask(t, time.Until(item.Result.Deadline))
			}
		}
	}
	if report.HeldBackMessage(c.runner.Store.Records(key)) != report.ShownHeldBack(p.Stored()) {
		c.addTask(task{key: key, isSet: true}, 0)
	}
}

// An observer follows one pass.
type observer struct {
	ctx context.Context //nolint:containedctx // that of the pass
	*controller
	state *setState
	began *config
}

// Generated stops work on single Applications before the pass reads them. Until here it goes on,
// however long the generators take.
func (o *observer) Generated(p *pass.Pass) {
	o.state.readsStatus.Store(p.Keeper != nil && p.Keeper.ReadsAll())
	o.state.rolling.Store(p.Rolling)
	o.state.mu.Lock()
	defer o.state.mu.Unlock()
	o.state.passing, o.state.generation = true, nil
}

func (o *observer) MissedCluster(p *pass.Pass) {
	o.awaitingCluster.Store(client.ObjectKeyFromObject(p.Set), true)
}

// Superseded lets a rule that is added during a long rollout protect the Applications still to come.
func (o *observer) Superseded(p *pass.Pass) bool {
	return o.config.current.Load() != o.began || o.hasChanged(o.ctx, p.Set, sameOwnRules)
}
