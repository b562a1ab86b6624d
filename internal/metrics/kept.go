package metrics

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/appset-ext/appset-ext/pkg/ledger"
)

var (
	keptDesc     = prometheus.NewDesc("appset_ext_kept_applications", "Applications in which a rule keeps a field.", []string{"rule"}, nil)
	oldestDesc   = prometheus.NewDesc("appset_ext_oldest_kept_edit_age_seconds", "Age of the oldest edit that a rule keeps.", []string{"rule"}, nil)
	heldBackDesc = prometheus.NewDesc("appset_ext_held_back_applications",
		"Applications of an ApplicationSet in which a kept field holds a change of the template back.", []string{"namespace", "name"}, nil)
	strandedDesc = prometheus.NewDesc("appset_ext_stranded_applications",
		"Applications of an ApplicationSet with an edit whose rule has gone.", []string{"namespace", "name"}, nil)
)

// Kept is a collector that reads the ledgers at each scrape, so that its gauges cannot drift from them.
// It yields each ApplicationSet with the records of its Applications.
type Kept iter.Seq2[types.NamespacedName, map[string]*ledger.Record]

// Describe is for Prometheus.
func (Kept) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{keptDesc, oldestDesc, heldBackDesc, strandedDesc} {
		descs <- desc
	}
}

// Collect is for Prometheus.
func (k Kept) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		if value > 0 {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
	}
	rules := ruleTally{map[string]float64{}, map[string]time.Duration{}}
	for set, records := range k {
		var heldBack, stranded float64
		for _, record := range records {
			rules.add(record.Entries())
			if slices.ContainsFunc(record.Entries(), func(e ledger.Entry) bool { return e.HeldBack }) {
				heldBack++
			}
			if slices.ContainsFunc(record.Entries(), func(e ledger.Entry) bool { return e.Stranded }) {
				stranded++
			}
		}
		gauge(heldBackDesc, heldBack, set.Namespace, set.Name)
		gauge(strandedDesc, stranded, set.Namespace, set.Name)
	}
	for rule, count := range rules.applications {
		gauge(keptDesc, count, rule)
		gauge(oldestDesc, rules.oldest[rule].Seconds(), rule)
	}
}

type ruleTally struct {
	applications map[string]float64
	oldest       map[string]time.Duration
}

// add counts one Application. All the rules that tenants write share one label.
func (t ruleTally) add(entries []ledger.Entry) {
	var counted []string
	for _, e := range entries {
		if e.Stranded {
			continue
		}
		rule := "(applicationset)"
		if !e.OwnRule {
			rule = strings.ToValidUTF8(e.Rule, "?")
		}
		if !slices.Contains(counted, rule) {
			counted = append(counted, rule)
			t.applications[rule]++
		}
		if e.By != ledger.Template {
			t.oldest[rule] = max(t.oldest[rule], time.Since(e.Since))
		}
	}
}
