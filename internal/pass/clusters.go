package pass

import (
	"context"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/db"
)

// A clusterMemo looks each destination up once a pass, not once an Application.
type clusterMemo struct {
	db.ArgoDB
	clusters, servers sync.Map
}

func (m *clusterMemo) GetCluster(ctx context.Context, server string) (*v1alpha1.Cluster, error) {
	return memoize(ctx, &m.clusters, server, m.ArgoDB.GetCluster)
}

func (m *clusterMemo) GetClusterServersByName(ctx context.Context, name string) ([]string, error) {
	return memoize(ctx, &m.servers, name, m.ArgoDB.GetClusterServersByName)
}

// memoize leaves failures out: a cluster that was added a moment ago may be known at the next try.
func memoize[T any](ctx context.Context, memo *sync.Map, key string, get func(context.Context, string) (T, error)) (T, error) {
	if value, ok := memo.Load(key); ok {
		return value.(T), nil
	}
	value, err := get(ctx, key)
	if err == nil {
		memo.Store(key, value)
	}
	return value, err
}
