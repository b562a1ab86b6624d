// Package metrics defines what appset-ext adds to Argo CD's metrics.
package metrics

import (
	"runtime"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/appset-ext/appset-ext/internal/version"
)

var factory = promauto.With(ctrlmetrics.Registry)

// The metrics, as docs/metrics.md describes them.
var (
	_ = factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "appset_ext_build_info", Help: "Always 1. The labels give this build's version, and those of the Argo CD and Go that are in it.",
		ConstLabels: prometheus.Labels{"version": version.Own(), "argocd_version": version.ArgoCD(), "go_version": runtime.Version()},
	}, func() float64 { return 1 })
	ConfigValid = factory.NewGauge(prometheus.GaugeOpts{
		Name: "appset_ext_config_valid", Help: "1 while the rules in force are those of the ConfigMap, 0 while it is invalid or deleted.",
	})
	Reloads = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "appset_ext_config_reloads_total", Help: "Readings of changed rules in the ConfigMap.",
	}, []string{"result"})
	WatchUp = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "appset_ext_watch_up", Help: "1 while a kind of resource is watched, 0 while it cannot be.",
	}, []string{"resource"})
	Held = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "appset_ext_held_applications", Help: "Applications of an ApplicationSet whose updates are held.",
	}, []string{"namespace", "name"})
	Reverts = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "appset_ext_reverts_total", Help: "Updates that reverted a manager's edit.",
	}, []string{"manager"})
	Fights = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "appset_ext_fights_total", Help: "Reverts of an edit that keeps coming back.",
	}, []string{"manager"})
)

var managers struct {
	sync.Mutex
	seen map[string]bool
}

// ManagerLabel names the first managers seen, and lumps the rest: anyone can make up a name.
func ManagerLabel(manager string) string {
	const most = 50
	managers.Lock()
	defer managers.Unlock()
	if managers.seen == nil {
		managers.seen = map[string]bool{}
	}
	if !managers.seen[manager] && len(managers.seen) >= most {
		return "(other)"
	}
	managers.seen[manager] = true
	// An alert on an increase needs the series to be there before it.
	label := strings.ToValidUTF8(manager, "?")
	Fights.WithLabelValues(label)
	return label
}
