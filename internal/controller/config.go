package controller

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// A config is the global rules in force. A new one is made for each change, so they can be compared.
type config struct{ pass.Rules }

// A configWatcher follows the ConfigMap. It swaps in new rules only if all of them are good.
type configWatcher struct {
	source   *cache.ListWatch
	static   envconfig.Config
	recorder record.EventRecorder
	onChange func()

	current atomic.Pointer[config]
	ready   chan struct{} // closed once current is set

	mu      sync.Mutex
	version string            // the resourceVersion as last read
	read    map[string]string // our keys as last read, or nil
}

// newConfigWatcher has an informer of its own, as plugin generators need the manager's cache unfiltered.
func newConfigWatcher(kube kubernetes.Interface, namespace string, static envconfig.Config, recorder record.EventRecorder, onChange func()) *configWatcher {
	metrics.Reloads.WithLabelValues("success")
	metrics.Reloads.WithLabelValues("failure")
	return &configWatcher{
		source: cache.NewListWatchFromClient(kube.CoreV1().RESTClient(), "configmaps", namespace,
			fields.OneTermEqualSelector("metadata.name", envconfig.ConfigMapName)),
		static: static, recorder: recorder, onChange: onChange, ready: make(chan struct{}),
	}
}

func (w *configWatcher) watch(ctx context.Context) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: w.source, ObjectType: &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { w.load(object.(*corev1.ConfigMap)) },
			UpdateFunc: func(_, object any) { w.load(object.(*corev1.ConfigMap)) },
			DeleteFunc: w.deleted,
		},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return
	}
	if policy, _ := envconfig.Compile(w.static); w.current.CompareAndSwap(nil, &config{pass.Rules{Policy: policy}}) {
		log.WithField("configmap", envconfig.ConfigMapName).Info("no such ConfigMap; using the rules from flags and variables alone")
		metrics.ConfigValid.Set(1)
	}
	close(w.ready)
}

// readAfresh gets ahead of the watch.
func (w *configWatcher) readAfresh(ctx context.Context) error {
	list, err := w.source.ListWithContext(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("reading %s: %w", envconfig.ConfigMapName, err)
	}
	for _, configMap := range list.(*corev1.ConfigMapList).Items {
		w.load(&configMap)
	}
	return nil
}

func (w *configWatcher) load(configMap *corev1.ConfigMap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if live.Newer(w.version, configMap.ResourceVersion) {
		return
	}
	w.version = configMap.ResourceVersion
	data := map[string]string{}
	maps.Copy(data, only(configMap.Data, envconfig.IsOurKey))
	if w.read != nil && maps.Equal(data, w.read) {
		return
	}
	w.read = data

	policy, faults := envconfig.Compile(w.static, envconfig.FromConfigMap(data))
	if err := faults.Err(); err != nil {
		w.refuse(configMap, err)
		return
	}
	w.current.Store(&config{pass.Rules{Policy: policy}})
	w.onChange()
	metrics.ConfigValid.Set(1)
	metrics.Reloads.WithLabelValues("success").Inc()
	log.WithField("rules", len(policy.Rules)).Info("loaded the global ignore rules")
	if len(faults) > 0 {
		log.WithError(faults).Warn("some ignore rules have no effect")
		w.recorder.Event(configMap, corev1.EventTypeWarning, "IgnoreRuleWarning", faults.Error())
	}
}

func (w *configWatcher) refuse(configMap *corev1.ConfigMap, err error) {
	consequence := "the last good rules stay in force"
	if old := w.current.Load(); old == nil || old.Broken != nil {
		consequence = "every update is held until this is fixed"
		w.current.Store(&config{pass.Rules{Broken: err}})
		w.onChange()
	} else if !old.Outdated {
		w.current.Store(&config{pass.Rules{Policy: old.Policy, Outdated: true}})
		w.onChange()
	}
	metrics.ConfigValid.Set(0)
	metrics.Reloads.WithLabelValues("failure").Inc()
	log.WithError(err).Error("invalid ignore rules; " + consequence)
	w.recorder.Eventf(configMap, corev1.EventTypeWarning, "InvalidIgnoreRules", "%s: %s", consequence, err)
}

func (w *configWatcher) deleted(object any) {
	const message = "the ConfigMap was deleted; its last good rules stay in force until it is back, or the controller restarts"
	w.mu.Lock()
	defer w.mu.Unlock()
	configMap, known := object.(*corev1.ConfigMap)
	if known && live.Newer(w.version, configMap.ResourceVersion) {
		return // it has been read afresh, and is back
	}
	w.read, w.version = nil, ""
	metrics.ConfigValid.Set(0)
	log.WithField("configmap", envconfig.ConfigMapName).Warn(message)
	if known {
		w.recorder.Event(configMap, corev1.EventTypeWarning, "IgnoreRulesDeleted", message)
	}
}
