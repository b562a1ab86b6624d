// Package refuse has the base of the clients that Argo CD's code is given.
//
// Each of those handles the calls that this Argo CD release is known to make. If they embedded a
// real client, a call that a later release adds would reach the cluster unseen: from plan, or with
// the view of an ApplicationSet in place of the set.
package refuse

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrUnexpected is what every refusal wraps.
var ErrUnexpected = errors.New("appset-ext was not written for this call of Argo CD's, and refuses it")

// Call returns the refusal of a call.
func Call(verb string, object any) error {
	return fmt.Errorf("%s of %T: %w", verb, object, ErrUnexpected)
}

// Client returns a client that knows the types that another knows, and refuses every request.
func Client(types client.Client) client.Client { return refusing{types} }

// refusing does not embed a client, so a method that the interface gains breaks the build.
type refusing struct{ types client.Client }

func (r refusing) Scheme() *runtime.Scheme { return r.types.Scheme() }

func (r refusing) RESTMapper() meta.RESTMapper { return r.types.RESTMapper() }

func (r refusing) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	return r.types.GroupVersionKindFor(object)
}

func (r refusing) IsObjectNamespaced(object runtime.Object) (bool, error) {
	return r.types.IsObjectNamespaced(object)
}

func (refusing) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	return Call("Get", object)
}

func (refusing) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	return Call("List", list)
}

func (refusing) Apply(_ context.Context, object runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	return Call("Apply", object)
}

func (refusing) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	return Call("Create", object)
}

func (refusing) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	return Call("Update", object)
}

func (refusing) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return Call("Patch", object)
}

func (refusing) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	return Call("Delete", object)
}

func (refusing) DeleteAllOf(_ context.Context, object client.Object, _ ...client.DeleteAllOfOption) error {
	return Call("DeleteAllOf", object)
}

func (refusing) Status() client.SubResourceWriter { return subResource("status") }

func (refusing) SubResource(name string) client.SubResourceClient { return subResource(name) }

type subResource string

func (s subResource) Get(_ context.Context, object, _ client.Object, _ ...client.SubResourceGetOption) error {
	return Call(string(s)+" Get", object)
}

func (s subResource) Create(_ context.Context, object, _ client.Object, _ ...client.SubResourceCreateOption) error {
	return Call(string(s)+" Create", object)
}

func (s subResource) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return Call(string(s)+" Update", object)
}

func (s subResource) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
	return Call(string(s)+" Patch", object)
}

func (s subResource) Apply(_ context.Context, object runtime.ApplyConfiguration, _ ...client.SubResourceApplyOption) error {
	return Call(string(s)+" Apply", object)
}
