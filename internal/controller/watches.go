package controller

import (
	"context"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/pkg/ratelimiter"
	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/appset-ext/appset-ext/internal/argocd"
)

// watchApplications registers the queue of Applications. Their watch is the store's, outside the manager.
func (c *controller) watchApplications(mgr ctrl.Manager, flags *argocd.Options) error {
	const fewestWorkers = 10
	return builder.TypedControllerManagedBy[task](mgr).Named("application").
		WithOptions(ctrlcontroller.TypedOptions[task]{MaxConcurrentReconciles: max(fewestWorkers, flags.Int("concurrent-reconciliations"))}).
		WatchesRawSource(source.TypedFunc[task](func(_ context.Context, q taskQueue) error {
			c.taskQueue.Store(&q)
			close(c.tasksReady)
			return nil
		})).
		Complete(reconcile.TypedFunc[task](c.runTask))
}

// watchSets registers the queue of sets, under the name that Argo CD's has in metrics.
func (c *controller) watchSets(mgr ctrl.Manager, flags *argocd.Options) error {
	return ctrl.NewControllerManagedBy(mgr).
		WithOptions(ctrlcontroller.Options{
			MaxConcurrentReconciles: flags.Int("concurrent-reconciliations"),
			RateLimiter:             ratelimiter.NewCustomAppControllerRateLimiter[reconcile.Request](flags.RateLimits()),
		}).
		WithEventFilter(predicate.NewPredicateFuncs(func(object client.Object) bool { return c.connection.Allows(object.GetNamespace()) })).
		For(&v1alpha1.ApplicationSet{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: c.setChanged})).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(c.setsOfSecret)).
		WatchesRawSource(source.Func(func(_ context.Context, q setQueue) error {
			c.setQueue.Store(&q)
			return nil
		})).
		Complete(reconcile.Func(c.runPass))
}

// setChanged passes over what a pass does to its own set.
func (c *controller) setChanged(e event.UpdateEvent) bool {
	old, updated := e.ObjectOld.(*v1alpha1.ApplicationSet), e.ObjectNew.(*v1alpha1.ApplicationSet)
	notRefresh := func(key string) bool { return key != common.AnnotationApplicationSetRefresh }
	return old.UID != updated.UID || old.Generation != updated.Generation || !old.DeletionTimestamp.Equal(updated.DeletionTimestamp) ||
		!maps.Equal(old.Labels, updated.Labels) || !slices.Equal(old.Finalizers, updated.Finalizers) ||
		updated.RefreshRequired() && !maps.Equal(old.Annotations, updated.Annotations) ||
		!maps.Equal(only(old.Annotations, notRefresh), only(updated.Annotations, notRefresh)) ||
		c.runner.Reconciler.EnableProgressiveSyncs && !equality.Semantic.DeepEqual(old.Status.ApplicationStatus, updated.Status.ApplicationStatus)
}

func (c *controller) setsOfSecret(ctx context.Context, secret client.Object) []reconcile.Request {
	if secret.GetLabels()[common.LabelKeySecretType] != common.LabelValueSecretTypeCluster {
		return nil
	}
	return c.requests(ctx, func(set *v1alpha1.ApplicationSet) bool {
		return argocd.Uses(set, func(g v1alpha1.ApplicationSetNestedGenerator) bool {
			return g.Clusters != nil && maySelect(&g.Clusters.Selector, secret)
		})
	})
}

// maySelect reports whether a cluster generator's selector may match a Secret. It is asked of both the
// old and the new version. One that is templated, or does not compile for another reason, may.
func maySelect(selector *metav1.LabelSelector, secret client.Object) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector) // no label may have a brace
	return err != nil || compiled.Matches(labels.Set(secret.GetLabels()))
}

func (c *controller) requests(ctx context.Context, wanted func(*v1alpha1.ApplicationSet) bool) []reconcile.Request {
	sets, err := listSets(ctx, c.client)
	if err != nil {
		log.WithError(err).Error("cannot list ApplicationSets")
	}
	var requests []reconcile.Request
	for _, set := range sets {
		if c.connection.Allows(set.Namespace) && wanted(set) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
		}
	}
	return requests
}

func (c *controller) enqueueAll(ctx context.Context) {
	if c.setQueue.Load() != nil {
		for _, request := range c.requests(ctx, func(*v1alpha1.ApplicationSet) bool { return true }) {
			c.enqueue(request.NamespacedName)
		}
	}
}

func (c *controller) enqueue(set types.NamespacedName) {
	if q := c.setQueue.Load(); q != nil && c.connection.Allows(set.Namespace) {
		(*q).Add(reconcile.Request{NamespacedName: set})
	}
}
