package controller

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	appsetmetrics "github.com/argoproj/argo-cd/v3/applicationset/metrics"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/db"
	"github.com/argoproj/argo-cd/v3/util/settings"
	log "github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	log.SetLevel(log.FatalLevel)
	os.Exit(m.Run())
}

var (
	setKey = types.NamespacedName{Namespace: fakeapi.Namespace, Name: "shop"}
	appKey = types.NamespacedName{Namespace: fakeapi.Namespace, Name: "shop-a"}
)

// A rig is the real controller, store and reconciler with one set, and no cluster. Nothing happens
// until the test delivers the watch's events, or serves a queue.
type rig struct {
	t      *testing.T
	api    *fakeapi.Server
	kube   client.Client
	params map[string]string
	// generated counts the calls of the generator, which fails while broken is true.
	generated int
	broken    bool

	*controller
	sets  *testQueue[reconcile.Request]
	tasks *testQueue[task]
	stop  context.CancelFunc
}

// A testQueue holds what is due now, each item once.
type testQueue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	mu    sync.Mutex
	items []T
}

func (q *testQueue[T]) Add(item T) { q.AddAfter(item, 0) }

func (q *testQueue[T]) AddAfter(item T, after time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if after <= 0 && !slices.Contains(q.items, item) {
		q.items = append(q.items, item)
	}
}

func (q *testQueue[T]) take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	items := q.items
	q.items = nil
	return items
}

type oneCluster struct{ db.ArgoDB }

func (oneCluster) GetCluster(_ context.Context, server string) (*v1alpha1.Cluster, error) {
	return &v1alpha1.Cluster{Server: server}, nil
}

type countingGenerator struct {
	generators.Generator
	rig *rig
}

func (g countingGenerator) GenerateParams(spec *v1alpha1.ApplicationSetGenerator, set *v1alpha1.ApplicationSet, c client.Client) ([]map[string]any, error) {
	if g.rig.generated++; g.rig.broken {
		return nil, io.ErrUnexpectedEOF
	}
	return g.Generator.GenerateParams(spec, set, c)
}

var testScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	_ = v1alpha1.AddToScheme(scheme)
	return scheme
})

func newRig(t *testing.T, params map[string]string, template *v1alpha1.Application) *rig {
	t.Helper()
	set := &v1alpha1.ApplicationSet{Namespace: setKey.Namespace, Name: setKey.Name, UID: "set", Spec: v1alpha1.ApplicationSetSpec{
		Generators: []v1alpha1.ApplicationSetGenerator{{List: &v1alpha1.ListGenerator{Elements: []apiextensionsv1.JSON{{Raw: []byte(`{"a":"b"}`)}}}}},
		Template:   templateOf(template),
	}}
	r := &rig{t: t, api: fakeapi.New(t), params: params, stop: func() {}}
	r.kube = fake.NewClientBuilder().WithScheme(testScheme()).WithStatusSubresource(set).
		WithObjectTracker(clienttesting.NewObjectTracker(testScheme(), serializer.NewCodecFactory(testScheme()).UniversalDecoder())).
		WithObjects(set, &v1alpha1.AppProject{Namespace: setKey.Namespace, Name: "default"}).Build()
	r.api.Set = r.set
	r.restart()
	r.rest()
	return r
}

func templateOf(app *v1alpha1.Application) v1alpha1.ApplicationSetTemplate {
	return v1alpha1.ApplicationSetTemplate{Name: appKey.Name, Labels: app.Labels, Spec: app.Spec}
}

// restart replaces the controller with one that remembers nothing.
func (r *rig) restart() {
	r.stop()
	ctx, stop := context.WithCancel(r.t.Context())
	rest := r.api.Client()
	store, done := live.NewStore(rest, fakeapi.Namespace, false), make(chan struct{})
	close(done)
	clusters, err := settings.NewClusterInformer(nil, fakeapi.Namespace)
	require.NoError(r.t, err)

	r.stop, r.sets, r.tasks = stop, &testQueue[reconcile.Request]{}, &testQueue[task]{}
	r.controller = &controller{
		connection: argocd.Connection{Namespace: fakeapi.Namespace, Allowed: []string{fakeapi.Namespace}},
		client:     r.kube, recorder: &record.FakeRecorder{}, clustersReady: done, tasksReady: done,
		runner: &pass.Runner{Store: store, Writer: store, Sets: live.NewSets(rest, fakeapi.Namespace), Reconciler: controllers.ApplicationSetReconciler{
			Client: r.kube, Scheme: testScheme(), Recorder: &record.FakeRecorder{}, Metrics: appsetmetrics.NewFakeAppsetMetrics(),
			Generators: map[string]generators.Generator{"List": countingGenerator{generators.NewListGenerator(), r}},
			ArgoDB:     oneCluster{}, ClusterInformer: clusters, ArgoCDNamespace: fakeapi.Namespace, Policy: v1alpha1.ApplicationsSyncPolicySync,
			EnablePolicyOverride: true,
		}},
	}
	r.setQueue.Store(new(setQueue(r.sets)))
	r.taskQueue.Store(new(taskQueue(r.tasks)))
	r.config = &configWatcher{recorder: r.recorder, onChange: func() { r.enqueue(setKey) }, ready: done, source: &cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			return &corev1.ConfigMapList{Items: []corev1.ConfigMap{*r.configMap()}}, nil
		},
	}}
	r.setParams(r.params)
	go store.Watch(ctx, r.applicationChanged)
	<-store.Synced()
}

func (r *rig) configMap() *corev1.ConfigMap {
	data := map[string]string{}
	for key, value := range r.params {
		data[envconfig.KeyPrefix+key] = value
	}
	return &corev1.ConfigMap{Data: data}
}

func (r *rig) setParams(params map[string]string) {
	r.params = params
	r.config.load(r.configMap())
}

func (r *rig) set() *v1alpha1.ApplicationSet {
	set := &v1alpha1.ApplicationSet{}
	require.NoError(r.t, r.kube.Get(r.t.Context(), setKey, set))
	return set
}

func (r *rig) changeSet(change func(*v1alpha1.ApplicationSet)) {
	set := r.set()
	change(set)
	set.Generation++
	require.NoError(r.t, r.kube.Update(r.t.Context(), set))
	r.enqueue(setKey)
}

func (r *rig) app() *v1alpha1.Application { return r.api.Get(appKey.Name) }

func (r *rig) edit(manager, patch string) { r.api.Put(fakeapi.Patched(r.t, r.app(), patch), manager) }

// deliver lets the watch catch up.
func (r *rig) deliver() {
	version := r.api.Flush()
	for end := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Microsecond) {
		marker := r.runner.Store.Get(types.NamespacedName{Namespace: fakeapi.Namespace, Name: fakeapi.Marker})
		if marker != nil && !live.Newer(version, marker.ResourceVersion) {
			return
		}
		require.True(r.t, time.Now().Before(end), "the watch does not arrive")
	}
}

// serveSets and serveTasks report whether there was anything to do.
func (r *rig) serveSets() bool {
	requests := r.sets.take()
	for _, request := range requests {
		result, err := r.runPass(r.t.Context(), request)
		require.NoError(r.t, err)
		if result.RequeueAfter > 0 && result.RequeueAfter < time.Second {
			r.sets.Add(request)
		}
	}
	return len(requests) > 0
}

func (r *rig) serveTasks() bool {
	tasks := r.tasks.take()
	for _, t := range tasks {
		_, err := r.runTask(r.t.Context(), t)
		require.NoError(r.t, err)
	}
	return len(tasks) > 0
}

// rest lets the controller work until it has nothing left to do.
func (r *rig) rest() {
	r.t.Helper()
	for range 20 {
		r.deliver()
		if tasks, passes := r.serveTasks(), r.serveSets(); !tasks && !passes {
			return
		}
	}
	require.Fail(r.t, "the controller does not come to rest")
}
