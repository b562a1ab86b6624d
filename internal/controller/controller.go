package controller

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/report"
	"github.com/appset-ext/appset-ext/pkg/ledger"
)

type (
	setQueue  = workqueue.TypedRateLimitingInterface[reconcile.Request]
	taskQueue = workqueue.TypedRateLimitingInterface[task]
)

// A controller has two work queues. A set's turn in the first is a pass, which runs its generators.
// An Application's turn in the second keeps it against what the last pass generated.
type controller struct {
	connection argocd.Connection
	runner     *pass.Runner
	client     client.Client
	recorder   record.EventRecorder
	config     *configWatcher

	// The queues are nil until this replica leads. The first pass of each set covers what came before.
	setQueue  atomic.Pointer[setQueue]
	taskQueue atomic.Pointer[taskQueue]
	sets      sync.Map // types.NamespacedName -> *setState

	clustersReady, tasksReady chan struct{}
	awaitingCluster           sync.Map // the names of the sets that have a destination that was not found
}

// A setState is what is remembered of an ApplicationSet between passes.
type setState struct {
	reporter *report.Reporter
	// ruled is the set whose rules the last pass applied, and version the newest resourceVersion that
	// it read or wrote. Only passes use them, and a set has one at a time.
	ruled   *v1alpha1.ApplicationSet
	version string
	// What a change to one of its Applications calls for depends on these.
	readsStatus, rolling atomic.Bool

	// Work on an Application holds the read lock, so none is under way when a pass takes its snapshot.
	mu sync.RWMutex
	// generation is nil if only a pass can tell what an edit means. It was made under config.
	generation *pass.Generation
	config     *config
	// passing is true from a pass's snapshot to its end. Applications that come up meanwhile wait in postponed.
	passing   bool
	postponed sync.Map // of names
}

// records yields the sets that this replica works on, with the records of their Applications.
func (c *controller) records(yield func(types.NamespacedName, map[string]*ledger.Record) bool) {
	c.sets.Range(func(set, _ any) bool {
		key := set.(types.NamespacedName)
		return yield(key, c.runner.Store.Records(key))
	})
}

func (c *controller) state(set types.NamespacedName) *setState {
	known, _ := c.sets.Load(set)
	state, _ := known.(*setState)
	return state
}

// hasChanged reports whether a set has gone since a pass read it, or has a later version that is not the same.
func (c *controller) hasChanged(ctx context.Context, set *v1alpha1.ApplicationSet, same func(a, b *v1alpha1.ApplicationSet) bool) bool {
	var cached v1alpha1.ApplicationSet
	err := c.client.Get(ctx, client.ObjectKeyFromObject(set), &cached, client.UnsafeDisableDeepCopy)
	return err != nil || live.Newer(cached.ResourceVersion, set.ResourceVersion) && !same(&cached, set)
}

// only returns the entries whose keys pass a test.
func only(m map[string]string, wanted func(key string) bool) map[string]string {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(key, _ string) bool { return !wanted(key) })
	return m
}
