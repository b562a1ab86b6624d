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
	// missed is called when a destination is not found.
	missed            func()
	clusters, servers sync.Map
}

func (m *clusterMemo) GetCluster(ctx context.Context, server string) (*v1alpha1.Cluster, error) {
	return lookUp(ctx, &m.clusters, server, m.ArgoDB.GetCluster, func(c *v1alpha1.Cluster) bool { return c != nil }, m.missed)
}

func (m *clusterMemo) GetClusterServersByName(ctx context.Context, name string) ([]string, error) {
	return lookUp(ctx, &m.servers, name, m.ArgoDB.GetClusterServersByName, func(servers []string) bool { return len(servers) > 0 }, m.missed)
}

// lookUp remembers only what it finds. After a miss it looks once more, so that a cluster that
// arrives just then is either found, or arrives after missed has been called.
func lookUp[T any](ctx context.Context, memo *sync.Map, key string, get func(context.Context, string) (T, error), found func(T) bool, missed func()) (T, error) {
	if value, ok := memo.Load(key); ok {
		return value.(T), nil
	}
	value, err := get(ctx, key)
	if err != nil || !found(value) {
		missed()
		return get(ctx, key)
	}
	memo.Store(key, value)
	return value, nil
}
