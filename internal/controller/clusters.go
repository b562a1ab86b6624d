package controller

import (
	"context"

	"github.com/argoproj/argo-cd/v3/util/settings"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/appset-ext/appset-ext/internal/argocd"
)

// watchClusters fills Argo CD's caches of clusters, and closes clustersReady.
//
// The cluster generator and the check of destinations read different caches. A pass can find a new
// cluster in the first and not yet in the second, so it is repeated when the second has changed.
func (c *controller) watchClusters(ctx context.Context, argoSettings *settings.SettingsManager) error {
	if err := argocd.WatchClusters(ctx, c.runner); err != nil {
		return err
	}
	destinations, err := argoSettings.GetClusterInformer()
	if err != nil {
		return err
	}
	retry := func(any) {
		for set := range c.awaitingCluster.Range {
			c.awaitingCluster.Delete(set)
			c.enqueue(set.(types.NamespacedName))
		}
	}
	_, err = destinations.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: retry, UpdateFunc: func(_, cluster any) { retry(cluster) }})
	close(c.clustersReady)
	return err
}
