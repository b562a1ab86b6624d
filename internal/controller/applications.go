package controller

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/report"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A task is work that needs no generator: to keep an Application, or to bring a set's condition on
// held-back changes up to date.
type task struct {
	key   types.NamespacedName
	isSet bool
}

func (c *controller) addTask(t task, after time.Duration) {
	if q := c.taskQueue.Load(); q != nil {
		(*q).AddAfter(t, after)
	}
}

// applicationChanged runs on the watch of all Applications, so it runs no rule. It only picks a queue.
func (c *controller) applicationChanged(old, updated *live.Application) {
	if old == nil {
		if owner, owned := updated.Owner(); owned && c.state(owner) != nil {
			c.addTask(task{key: updated.Key()}, 0)
		}
		return
	}
	oldOwner, wasOwned := old.Owner()
	if updated == nil {
		if wasOwned {
			c.enqueue(oldOwner)
		}
		return
	}

	edited := old.UID != updated.UID || !tree.Identical(&old.Application, &updated.Application) ||
		len(updated.ManagedFields) == 0 && len(old.ManagedFields) > 0
	owner, owned := updated.Owner()
	if edited && wasOwned && oldOwner != owner {
		c.enqueue(oldOwner)
	}
	state := c.state(owner)
	switch {
	case !owned:
	case state == nil && edited, (old.Unreadable == nil) != (updated.Unreadable == nil), edited && oldOwner != owner,
		state != nil && state.rolling.Load() && movesRollout(old, updated),
		c.runner.Reconciler.EnableProgressiveSyncs && progressed(&old.Status, &updated.Status):
		c.enqueue(owner)
	case edited, state != nil && state.readsStatus.Load():
		c.addTask(task{key: updated.Key()}, 0)
	}
}

// movesRollout reports whether an edit bears on a rollout, which goes by labels and waits for the refreshes that it asks for.
func movesRollout(old, updated *live.Application) bool {
	return !maps.Equal(old.Labels, updated.Labels) || old.Annotations[v1alpha1.AnnotationKeyRefresh] != updated.Annotations[v1alpha1.AnnotationKeyRefresh]
}

// progressed reports whether an Application's status has changed in a way that moves a rollout on.
func progressed(old, updated *v1alpha1.ApplicationStatus) bool {
	before, after := old.OperationState, updated.OperationState
	return old.Health.Status != updated.Health.Status || old.Sync.Status != updated.Sync.Status ||
		before != nil && after != nil && (before.Phase != after.Phase || !before.StartedAt.Equal(&after.StartedAt))
}

// runTask serves the queue of Applications.
func (c *controller) runTask(ctx context.Context, t task) (reconcile.Result, error) {
	if t.isSet {
		return reconcile.Result{}, c.showHeldBack(ctx, t.key)
	}
	if app := c.runner.Store.Get(t.key); app != nil {
		owner, _ := app.Owner()
		c.keepApplication(ctx, t.key, owner)
	}
	return reconcile.Result{}, nil
}

func (c *controller) keepApplication(ctx context.Context, key, owner types.NamespacedName) {
	state := c.state(owner)
	if state == nil {
		return
	}
	state.mu.RLock()
	defer state.mu.RUnlock()
	generation, app := state.generation, c.runner.Store.Get(key) // read under the lock, so that it has a pass's writes
	switch {
	case state.passing:
		state.postponed.Store(key.Name, true)
		return
	case generation == nil:
		c.enqueue(owner)
		return
	case app == nil || state.config != c.config.current.Load() || c.hasChanged(ctx, generation.Set, sameInputs):
		return // a pass is on its way
	}

	item, err := generation.Keep(ctx, app)
	if errors.Is(err, live.ErrContended) && c.runner.Store.Get(key) != app {
		c.addTask(task{key: key}, 0) // someone is busy with it, which no generator can help
	} else if err != nil {
		if !errors.Is(err, pass.ErrNeedsPass) {
			log.WithField("application", key).WithError(err).Info("left to a pass")
		}
		c.enqueue(owner)
	}
	if item == nil || err != nil {
		return
	}
	state.reporter.Application(generation.Set, item)
	if !item.Result.Deadline.IsZero() {
		c.addTask(task{key: key}, time.Until(item.Result.Deadline))
	}
	if report.ChangesHeldBack(item) {
		c.addTask(task{key: owner, isSet: true}, 0)
	}
}

// sameInputs reports whether two versions of a set generate and keep the same.
func sameInputs(a, b *v1alpha1.ApplicationSet) bool {
	return a.UID == b.UID && a.Generation == b.Generation && a.DeletionTimestamp.Equal(b.DeletionTimestamp) && sameOwnRules(a, b)
}

// showHeldBack writes the one condition that the reconciler does not know of, and leaves as it is.
func (c *controller) showHeldBack(ctx context.Context, key types.NamespacedName) error {
	set, err := c.runner.Sets.Get(ctx, key)
	if err != nil || !report.ShowHeldBack(set, report.HeldBackMessage(c.runner.Store.Records(key))) {
		return client.IgnoreNotFound(err)
	}
	if err := c.client.Status().Update(ctx, set); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	c.addTask(task{key: key, isSet: true}, 0)
	return nil
}
