package pass

import (
	"context"
	"errors"
	"reflect"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// An Item is one generated Application, and what became of it.
type Item struct {
	Generated *v1alpha1.Application
	// Live is the version that was decided on, or nil if the Application does not exist.
	Live *live.Application
	// Entries are those that Live had before.
	Entries []ledger.Entry
	Result  merge.Result
	// Held is why the Application's update is skipped, or nil.
	Held error
	// Updated is true once the result has been written over Live.
	Updated bool
	// Mutated is true if a webhook changed what was written.
	Mutated bool

	// valid is true if the reconciler came as far as updating it: it is valid, and the policy allows that.
	valid bool
}

func (item *Item) unreadable() bool { return item.Live != nil && item.Live.Unreadable != nil }

// keep decides on a version of the Application. What needs no change of a field is on record at once.
func (item *Item) keep(ctx context.Context, r *Runner, keeper *merge.Keeper, version *live.Application) error {
	seen := version.Live()
	result, err := keeper.Keep(ctx, item.Generated, seen)
	if err != nil {
		return err
	}
	item.Live, item.Result = version, result
	if version != nil {
		if item.Entries = seen.Record.Entries(); !result.FieldsChanged {
			r.Store.Settle(version.Key(), seen.Record, result.Record)
		}
	}
	return nil
}

// errSuperseded ends an update that was planned on what no longer holds.
var errSuperseded = errors.New("the rules or the Application's owner have changed")

// write updates an Application that has been decided on, deciding again if it has been edited since.
// Finish completes the target, whose owners and operation are the live ones, or refuses it.
func (item *Item) write(ctx context.Context, r *Runner, keeper *merge.Keeper, finish func(target *v1alpha1.Application) error) error {
	first := item.Live
	var sent *v1alpha1.Application
	stored, err := r.Writer.Update(ctx, client.ObjectKeyFromObject(first), func(current *live.Application) (live.Target, error) {
		if current.UID != first.UID || !reflect.DeepEqual(current.OwnerReferences, first.OwnerReferences) {
			return live.Target{}, errSuperseded
		}
		if current != item.Live && (keeper.ReadsAll() || !tree.Identical(&current.Application, &item.Live.Application)) {
			if err := item.keep(ctx, r, keeper, current); err != nil {
				return live.Target{}, errors.Join(errSuperseded, err)
			}
		}
		sent = new(*item.Result.Desired)
		sent.OwnerReferences, sent.Operation = current.OwnerReferences, current.Operation
		return live.Target{Application: sent, Record: item.Result.Record}, finish(sent)
	})
	if stored != nil {
		item.Updated, item.Mutated = true, !tree.PartsOf(sent).Equal(tree.PartsOf(&stored.Application))
	}
	return err
}
