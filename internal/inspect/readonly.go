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
)

// readOnly drops the writes that a pass makes to its ApplicationSet.
type readOnly struct{ client.Client }

func (readOnly) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

func (readOnly) Update(context.Context, client.Object, ...client.UpdateOption) error { return nil }

func (readOnly) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }

func (readOnly) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

func (readOnly) Status() client.SubResourceWriter { return noStatus{} }

type noStatus struct{ client.SubResourceWriter }

func (noStatus) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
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
