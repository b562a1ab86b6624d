package controller

import (
	"context"
	"maps"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// applicationChanged asks for a pass unless the change to an Application is one that needs none.
func (c *controller) applicationChanged(ctx context.Context, old, updated *live.Application) {
	oldOwner, wasOwned := old.Owner()
	if updated == nil {
		if wasOwned {
			c.enqueue(oldOwner)
		}
		return
	}
	edited := old.UID != updated.UID || !merge.SameEditable(&old.Application, &updated.Application)
	owner, owned := updated.Owner()
	if edited && wasOwned && oldOwner != owner {
		c.enqueue(oldOwner)
	}
	if !owned {
		return
	}
	if c.needsPass(ctx, owner, old, updated, edited) || c.runner.Reconciler.EnableProgressiveSyncs && progressed(&old.Status, &updated.Status) {
		c.enqueue(owner)
	}
}

// needsPass applies the rules to one Application, as of the last pass of its set.
func (c *controller) needsPass(ctx context.Context, owner types.NamespacedName, old, updated *live.Application, edited bool) bool {
	known, ok := c.sets.Load(owner)
	if !ok {
		return edited
	}
	if old.Unreadable != nil || updated.Unreadable != nil {
		return (old.Unreadable == nil) != (updated.Unreadable == nil)
	}
	state := known.(*setState)
	last := state.last.Load()
	if last == nil || last.generated[updated.Name] == nil || !edited && !last.keeper.ReadsAll() {
		return edited
	}

	// This runs on the watch of all Applications, so a slow rule is left to its set's own worker.
	const patience = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := last.keeper.Keep(ctx, last.generated[updated.Name], updated.Live())
	if err != nil {
		state.last.CompareAndSwap(last, nil)
		return true
	}
	state.reporter.Kept(updated.Name, result, last.config.policy)
	updated.Remember(result.Ledger())
	// A rollout goes by labels, and waits for the refresh that it asked for.
	return result.Changed || len(result.Skipped) > 0 && !last.warned.Swap(true) ||
		last.rolling && (!maps.Equal(old.Labels, updated.Labels) || old.Annotations[v1alpha1.AnnotationKeyRefresh] != updated.Annotations[v1alpha1.AnnotationKeyRefresh])
}

// progressed reports whether an Application's status has changed in a way that moves a rollout on.
func progressed(old, updated *v1alpha1.ApplicationStatus) bool {
	before, after := old.OperationState, updated.OperationState
	return old.Health.Status != updated.Health.Status || old.Sync.Status != updated.Sync.Status ||
		before != nil && after != nil && (before.Phase != after.Phase || !before.StartedAt.Equal(&after.StartedAt))
}
