package inspect

import (
	"context"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appclientset "github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned/fake"
	"github.com/argoproj/argo-cd/v3/util/db"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/refuse"
)

// readOnly passes reads on, drops the writes that a pass makes to its ApplicationSet, and refuses the rest.
type readOnly struct {
	client.Client // refuses
	reader        client.Reader
}

func newReadOnly(direct client.Client) readOnly { return readOnly{refuse.Client(direct), direct} }

func (c readOnly) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return c.reader.Get(ctx, key, object, options...)
}

func (c readOnly) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.reader.List(ctx, list, options...)
}

func (readOnly) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return dropIfSet("Patch", object)
}

func (c readOnly) Status() client.SubResourceWriter { return noStatus{c.Client.Status()} }

type noStatus struct{ client.SubResourceWriter }

func (noStatus) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return dropIfSet("status Update", object)
}

func dropIfSet(verb string, object client.Object) error {
	if _, ok := object.(*v1alpha1.ApplicationSet); ok || object.GetObjectKind().GroupVersionKind() == v1alpha1.ApplicationSetSchemaGroupVersionKind {
		return nil
	}
	return refuse.Call(verb, object)
}

// noRefreshes drops the refreshes that a rollout asks of Applications.
func noRefreshes() appclientset.Interface {
	clientset := &fake.Clientset{}
	clientset.AddReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, &v1alpha1.Application{}, nil })
	return clientset
}

// anyDestination stands in for the clusters when their Secrets cannot be read.
type anyDestination struct{ db.ArgoDB }

func (anyDestination) GetCluster(context.Context, string) (*v1alpha1.Cluster, error) {
	return &v1alpha1.Cluster{Server: v1alpha1.KubernetesInternalAPIServerAddr}, nil
}

func (anyDestination) GetClusterServersByName(context.Context, string) ([]string, error) {
	return []string{v1alpha1.KubernetesInternalAPIServerAddr}, nil
}
