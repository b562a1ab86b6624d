package pass

import (
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/refuse"
)

// The runner has no real client, so a call that got through would panic.
func TestTheClientRefusesWhatItWasNotWrittenFor(t *testing.T) {
	set := &v1alpha1.ApplicationSet{Namespace: "argocd", Name: "shop"}
	c := newClient((&Runner{Sets: live.NewSets(nil, "")}).New(set, Rules{}))
	ctx, other := t.Context(), &v1alpha1.ApplicationSet{Namespace: "argocd", Name: "cart"}
	withSpec := set.DeepCopy()
	withSpec.Spec.GoTemplate = true

	for call, err := range map[string]error{
		"update of a live set":  c.Update(ctx, set),
		"patch of its spec":     c.Patch(ctx, withSpec, client.MergeFrom(set)),
		"patch of its status":   c.Status().Patch(ctx, set, client.MergeFrom(set)),
		"status of another set": c.Status().Update(ctx, other),
		"get of another set":    c.Get(ctx, client.ObjectKeyFromObject(other), other),
		"delete of the set":     c.Delete(ctx, set),
		"list of all":           c.List(ctx, &v1alpha1.ApplicationList{}, client.InNamespace("argocd")),
		"delete of a stranger":  c.Delete(ctx, &v1alpha1.Application{Name: "by-hand"}),
		"delete of all":         c.DeleteAllOf(ctx, &v1alpha1.Application{}),
		"create of a Secret":    c.Create(ctx, &corev1.Secret{}),
		"apply":                 c.Apply(ctx, nil),
		"a subresource":         c.SubResource("status").Update(ctx, set),
	} {
		assert.ErrorIs(t, err, refuse.ErrUnexpected, call)
	}
}
