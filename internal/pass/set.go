package pass

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/refuse"
)

// A setClient shows the reconciler the view of the ApplicationSet, and writes the real one.
type setClient struct {
	pass     *Pass
	current  *v1alpha1.ApplicationSet
	strategy *v1alpha1.ApplicationSetStrategy // shared by all views
}

func (c *setClient) view(into *v1alpha1.ApplicationSet) {
	set := c.pass.Set
	if set.DeletionTimestamp != nil {
		c.current.DeepCopyInto(into)
		return
	}
	if c.strategy == nil {
		c.strategy = set.Spec.Strategy.DeepCopy()
	}
	*into = v1alpha1.ApplicationSet{
		TypeMeta: c.current.TypeMeta, ObjectMeta: *c.current.ObjectMeta.DeepCopy(), Status: *c.current.Status.DeepCopy(),
		Spec: set.Spec,
	}
	spec := &into.Spec
	spec.Generators, spec.Strategy = []v1alpha1.ApplicationSetGenerator{{List: &v1alpha1.ListGenerator{}}}, c.strategy
	spec.Template, spec.TemplatePatch = v1alpha1.ApplicationSetTemplate{}, nil
	spec.IgnoreApplicationDifferences, spec.PreservedFields = nil, nil
}

// pauseRollout keeps a held set's waiting Applications from moving on to a sync.
func (c *setClient) pauseRollout() {
	if c.pass.Rolling && c.pass.Hold != nil {
		for i := range c.strategy.RollingSync.Steps {
			c.strategy.RollingSync.Steps[i].MaxUpdate = new(intstr.FromInt32(0))
		}
	}
}

// write sends the real set, and then shows the reply, or after a conflict reads what is stored.
func (c *setClient) write(ctx context.Context, view *v1alpha1.ApplicationSet, send func(*v1alpha1.ApplicationSet) error) error {
	set := *c.current
	err := send(&set)
	if apierrors.IsConflict(err) {
		stored, err := c.pass.runner.Sets.Get(ctx, client.ObjectKeyFromObject(view))
		if err != nil {
			return err
		}
		c.current = stored
	}
	if err == nil {
		c.current = &set
		c.view(view)
	}
	return err
}

func (c *setClient) patch(ctx context.Context, view *v1alpha1.ApplicationSet, patch client.Patch) error {
	data, err := patch.Data(view)
	if err != nil {
		return err
	}
	var parts map[string]json.RawMessage
	if patch.Type() != types.MergePatchType || json.Unmarshal(data, &parts) != nil || len(parts) != 1 || parts["metadata"] == nil {
		return refuse.Call("Patch beyond the metadata", view) // it could hold the view's spec
	}
	endsRefresh := c.current.RefreshRequired() && !view.RefreshRequired()
	err = c.write(ctx, view, func(set *v1alpha1.ApplicationSet) error {
		reply := &metav1.PartialObjectMetadata{ObjectMeta: set.ObjectMeta} // the rest stays as it is
		reply.SetGroupVersionKind(v1alpha1.ApplicationSetSchemaGroupVersionKind)
		err := c.pass.runner.Reconciler.Patch(ctx, reply, client.RawPatch(patch.Type(), data))
		set.ObjectMeta = reply.ObjectMeta
		return err
	})
	if apierrors.IsConflict(err) && endsRefresh { // the set has changed, which calls for a pass anyway
		c.pass.deferred.Store(true)
		return nil
	}
	return err
}

// finalize stands for the reconciler's update of a set that is being deleted. It sends only the
// finalizers, as the spec may have fields that our types lack.
func (c *setClient) finalize(ctx context.Context, view *v1alpha1.ApplicationSet) error {
	if slices.Equal(view.Finalizers, c.current.Finalizers) {
		return nil
	}
	changed := c.current.DeepCopy()
	changed.Finalizers = view.Finalizers
	return c.patch(ctx, changed, client.MergeFromWithOptions(c.current, client.MergeFromWithOptimisticLock{}))
}

func (c *setClient) updateStatus(ctx context.Context, view *v1alpha1.ApplicationSet) error {
	c.pass.showProblems(&view.Status, &c.current.Status)
	if equality.Semantic.DeepEqual(&view.Status, &c.current.Status) {
		return nil
	}
	return c.write(ctx, view, func(set *v1alpha1.ApplicationSet) error {
		set.Status = view.Status
		return c.pass.runner.Reconciler.Status().Update(ctx, set)
	})
}
