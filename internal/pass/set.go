package pass

import (
	"context"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HoldReason is the reason of the ErrorOccurred condition of a set whose updates are held.
const HoldReason = "UpdatesHeld"

const holdPrefix = "updates are held: "

// HoldMessage words a pass's Hold, which must not be nil, for conditions and events.
func (p *Pass) HoldMessage() string { return holdPrefix + p.Hold.Error() }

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
		set = v1alpha1.ApplicationSet{}
		if err := c.pass.runner.APIReader.Get(ctx, client.ObjectKeyFromObject(view), &set); err != nil {
			return err
		}
		c.current = &set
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
	endsRefresh := c.current.RefreshRequired() && !view.RefreshRequired()
	err = c.write(ctx, view, func(set *v1alpha1.ApplicationSet) error {
		return c.pass.runner.Reconciler.Patch(ctx, set, client.RawPatch(patch.Type(), data))
	})
	if apierrors.IsConflict(err) && endsRefresh { // the set has changed, which calls for a pass anyway
		c.pass.deferred.Store(true)
		return nil
	}
	return err
}

func (c *setClient) updateStatus(ctx context.Context, view *v1alpha1.ApplicationSet) error {
	if c.pass.Hold != nil {
		c.showHold(&view.Status)
	}
	if equality.Semantic.DeepEqual(&view.Status, &c.current.Status) {
		return nil
	}
	return c.write(ctx, view, func(set *v1alpha1.ApplicationSet) error {
		set.Status = view.Status
		return c.pass.runner.Reconciler.Status().Update(ctx, set)
	})
}

// showHold lays the hold over the reconciler's conditions, after an error of its own if it has one.
func (c *setClient) showHold(status *v1alpha1.ApplicationSetStatus) {
	reason, message := HoldReason, c.pass.HoldMessage()
	for _, condition := range status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred &&
			condition.Status == v1alpha1.ApplicationSetConditionStatusTrue && condition.Reason != HoldReason {
			own, _, _ := strings.Cut(condition.Message, "; "+holdPrefix)
			reason, message = condition.Reason, own+"; "+message
		}
	}
	conditions := []v1alpha1.ApplicationSetCondition{
		{Type: v1alpha1.ApplicationSetConditionErrorOccurred, Status: v1alpha1.ApplicationSetConditionStatusTrue, Reason: reason, Message: message},
		{
			Type: v1alpha1.ApplicationSetConditionResourcesUpToDate, Status: v1alpha1.ApplicationSetConditionStatusFalse,
			Reason: v1alpha1.ApplicationSetReasonErrorOccurred, Message: message,
		},
	}
	evaluated := map[v1alpha1.ApplicationSetConditionType]bool{}
	for i := range conditions {
		evaluated[conditions[i].Type] = true
		for _, stored := range c.current.Status.Conditions {
			if stored.Type == conditions[i].Type && stored.Message == message {
				conditions[i].LastTransitionTime = stored.LastTransitionTime
			}
		}
	}
	status.SetConditions(conditions, evaluated)
}
