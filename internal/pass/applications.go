package pass

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// getApplication serves a generated Application from the pass's snapshot. If it needs no write,
// it looks just like the desired one, so the reconciler can only find a new owner or operation.
func (c *passClient) getApplication(key client.ObjectKey, app *v1alpha1.Application) error {
	item, current := c.pass.Item(key.Name), c.pass.runner.Store.Get(key)
	if item != nil {
		current, item.valid = item.Live, true
	}
	if current == nil {
		return apierrors.NewNotFound(v1alpha1.Resource(application.ApplicationKind), key.Name)
	}
	switch {
	case item == nil:
		*app = current.Application
	case item.Result.Changed:
		*app = v1alpha1.Application{ObjectMeta: current.ObjectMeta, Spec: current.Spec}
		app.ManagedFields = nil
	default:
		*app = *c.pass.shown(item)
		if c.pass.Rolling && !item.unreadable() {
			app.Spec = current.Spec
		}
	}
	app.OwnerReferences, app.Operation = slices.Clone(current.OwnerReferences), current.Operation
	return nil
}

// listApplications serves the set's Applications with their newest status, but with the spec that
// was decided on: a kept edit made since must not look like a pending change.
func (c *passClient) listApplications(list *v1alpha1.ApplicationList) {
	owned := c.pass.runner.Store.Owned(client.ObjectKeyFromObject(c.pass.Set))
	if c.pass.Set.DeletionTimestamp == nil { // hidden, it is not deleted
		owned = slices.DeleteFunc(owned, func(app *live.Application) bool { return app.Unreadable != nil && c.pass.Item(app.Name) == nil })
	}
	list.Items, c.listed = make([]v1alpha1.Application, len(owned)), map[string]*live.Application{}
	for i, app := range owned {
		list.Items[i] = app.Application
		if item := c.pass.Item(app.Name); item == nil {
			c.listed[app.Name] = app
		} else if item.unreadable() {
			list.Items[i].Spec = item.Generated.Spec // or a rollout would wait for it for ever
		} else if item.Live != nil {
			list.Items[i].Spec = item.Live.Spec
			if c.pass.Rolling {
				excuseAutomated(&list.Items[i].Spec, item.Result)
			}
		}
	}
}

// excuseAutomated hides from a rollout a difference in automated that rules reach. It is reverted,
// to keep auto-sync off, but like any difference that rules reach it is no pending change.
func excuseAutomated(live *v1alpha1.ApplicationSpec, result merge.Result) {
	excused := false
	for _, d := range result.Differences {
		if strings.HasPrefix(d.Address, "/spec/syncPolicy/automated") {
			if excused = d.Guard != ""; !excused {
				return
			}
		}
	}
	if excused {
		policy := *cmp.Or(live.SyncPolicy, &v1alpha1.SyncPolicy{})
		policy.Automated = cmp.Or(result.Desired.Spec.SyncPolicy, &v1alpha1.SyncPolicy{}).Automated
		live.SyncPolicy = &policy
	}
}

func (p *Pass) create(ctx context.Context, item *Item, app *v1alpha1.Application) error {
	stored, err := p.runner.Writer.Create(ctx, live.Target{Application: app, Record: item.Result.Record})
	item.Mutated = stored != nil && !tree.PartsOf(app).Equal(tree.PartsOf(&stored.Application))
	return err
}

// update writes an item's desired Application, with the owner and operation that the reconciler
// gave it. A write that has to wait is no error, as one would make the reconciler skip its deletes.
func (p *Pass) update(ctx context.Context, item *Item, reconciled *v1alpha1.Application) error {
	if item.Held != nil {
		return nil //nolint:nilerr // a hold is no failure of the write
	}
	base := item.Live
	newOperation := !reflect.DeepEqual(reconciled.Operation, base.Operation)
	newOwners := !reflect.DeepEqual(reconciled.OwnerReferences, base.OwnerReferences) &&
		!p.Keeper.IgnoresOwners(ctx, item.Generated, base.Live(), reconciled.OwnerReferences)
	err := item.write(ctx, p.runner, p.Keeper, func(target *v1alpha1.Application) error {
		if p.observer != nil && p.observer.Superseded(p) {
			return errSuperseded
		}
		if newOwners {
			target.OwnerReferences = reconciled.OwnerReferences
		}
		if newOperation {
			target.Operation = reconciled.Operation
		}
		return nil
	})
	switch {
	case errors.Is(err, errSuperseded):
		p.deferred.Store(true)
	case errors.Is(err, live.ErrContended):
		p.contended.CompareAndSwap(nil, new(fmt.Errorf("%s: %w", globalignore.Quote(base.Name), live.ErrContended)))
	case item.Updated:
		p.runner.announceUpdate(p.Set, item, item.Result.FieldsChanged || newOwners || newOperation)
		return nil
	default:
		return err
	}
	p.log.WithField("application", base.Name).WithError(err).Info("update left to the next pass")
	return nil
}

// letGo makes the reconciler's writes to an Application that is no longer generated: orphaning
// it, or dropping its finalizer. Sending it whole would wipe the status that was trimmed.
func (c *passClient) letGo(ctx context.Context, app *v1alpha1.Application) error {
	base := c.listed[app.Name]
	_, err := c.pass.runner.Writer.Update(ctx, base.Key(), func(current *live.Application) (live.Target, error) {
		if current.UID != base.UID || !slices.Equal(current.Finalizers, base.Finalizers) || !reflect.DeepEqual(current.OwnerReferences, base.OwnerReferences) {
			return live.Target{}, live.ErrContended
		}
		target := current.Application
		target.Finalizers, target.OwnerReferences = app.Finalizers, app.OwnerReferences
		return live.Target{Application: &target, Record: current.Record()}, nil
	})
	return err
}
