package controller

import (
	"context"
	"maps"
	"sync/atomic"

	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A config is the global rules in force.
type config struct {
	policy globalignore.Policy
	// broken is why there are none: the ConfigMap has been invalid since the start.
	broken error
}

// A configWatcher follows the ConfigMap. It swaps in new rules only if all of them are good.
type configWatcher struct {
	static   envconfig.Config
	recorder record.EventRecorder
	onChange func()

	current atomic.Pointer[config]
	ready   chan struct{}     // closed once current is set
	read    map[string]string // our keys as last read, or nil
}

func newConfigWatcher(static envconfig.Config, recorder record.EventRecorder, onChange func()) *configWatcher {
	metrics.Reloads.WithLabelValues("success")
	metrics.Reloads.WithLabelValues("failure")
	return &configWatcher{static: static, recorder: recorder, onChange: onChange, ready: make(chan struct{})}
}

// watch has an informer of its own, as plugin generators need the manager's cache unfiltered.
func (w *configWatcher) watch(ctx context.Context, kube kubernetes.Interface, namespace string) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(kube.CoreV1().RESTClient(), "configmaps", namespace,
			fields.OneTermEqualSelector("metadata.name", envconfig.ConfigMapName)),
		ObjectType: &corev1.ConfigMap{},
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
	if policy, _ := envconfig.Compile(w.static); w.current.CompareAndSwap(nil, &config{policy: policy}) {
		log.WithField("configmap", envconfig.ConfigMapName).Info("no such ConfigMap; using the rules from flags and variables alone")
		metrics.ConfigValid.Set(1)
	}
	close(w.ready)
}

func (w *configWatcher) load(configMap *corev1.ConfigMap) {
	data := map[string]string{}
	maps.Copy(data, only(configMap.Data, envconfig.IsOurKey))
	if w.read != nil && maps.Equal(data, w.read) {
		return
	}
	w.read = data

	policy, faults := envconfig.Compile(w.static, envconfig.FromConfigMap(data))
	if err := faults.Err(); err != nil {
		consequence := "the last good rules stay in force"
		if old := w.current.Load(); old == nil || old.broken != nil {
			consequence = "every update is held until this is fixed"
			w.current.Store(&config{broken: err})
			w.onChange()
		}
		metrics.ConfigValid.Set(0)
		metrics.Reloads.WithLabelValues("failure").Inc()
		log.WithError(err).Error("invalid ignore rules; " + consequence)
		w.recorder.Eventf(configMap, corev1.EventTypeWarning, "InvalidIgnoreRules", "%s: %s", consequence, err)
		return
	}

	w.current.Store(&config{policy: policy})
	w.onChange()
	metrics.ConfigValid.Set(1)
	metrics.Reloads.WithLabelValues("success").Inc()
	log.WithField("rules", len(policy.Rules)).Info("loaded the global ignore rules")
	if len(faults) > 0 {
		log.WithError(faults).Warn("some ignore rules have no effect")
		w.recorder.Event(configMap, corev1.EventTypeWarning, "IgnoreRuleWarning", faults.Error())
	}
}

func (w *configWatcher) deleted(object any) {
	const message = "the ConfigMap was deleted; its last good rules stay in force until it is back, or the controller restarts"
	w.read = nil
	metrics.ConfigValid.Set(0)
	log.WithField("configmap", envconfig.ConfigMapName).Warn(message)
	if configMap, ok := object.(*corev1.ConfigMap); ok {
		w.recorder.Event(configMap, corev1.EventTypeWarning, "IgnoreRulesDeleted", message)
	}
}
