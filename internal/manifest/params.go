package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// Is reports whether the document is an object of one of Argo CD's kinds.
func (d Document) Is(kind string) bool {
	return d.Get("kind").Text() == kind && strings.HasPrefix(d.Get("apiVersion").Text(), "argoproj.io/")
}

// Params is what a document would put in argocd-cmd-params-cm.
type Params struct {
	Config envconfig.Config
	// Nodes has the value of each of our keys, by the name that faults give it as their source.
	Nodes map[string]Node
}

// Params reads the ConfigMap itself, the Helm chart's values, or the operator's ArgoCD resource.
// It returns nil for any other document.
func (d Document) Params() *Params {
	switch {
	case d.Get("kind").Text() == "ConfigMap":
		params := readParams(d.Get("data"), false)
		if name := d.Get("metadata", "name").Text(); name != envconfig.ConfigMapName {
			return params.misplaced(name)
		}
		return params
	case d.Is("ArgoCD"):
		return readParams(d.Get("spec", "cmdParams"), false)
	case !d.Get("kind").Absent():
		return nil
	}
	for _, chart := range d.charts() {
		if values := chart.Value.Get("configs", "params"); !values.Absent() {
			return readParams(values, true)
		}
	}
	return nil
}

// charts returns where Helm values may have those of Argo CD's chart: it is the whole release, or a
// dependency under any alias.
func (d Document) charts() []Field { return append([]Field{{Value: d.Node}}, d.Fields()...) }

// chartKeys are keys of the argo-cd chart's values that few other charts have.
var chartKeys = [][]string{
	{"applicationSet"},
	{"repoServer"},
	{"redis-ha"},
	{"commitServer"},
	{"argo-cd"},
	{"dex", "enabled"},
	{"crds", "keep"},
	{"configs", "params"},
	{"configs", "cm"},
	{"configs", "rbac"},
	{"configs", "secret"},
	{"configs", "repositories"},
	{"configs", "credentialTemplates"},
	{"configs", "cmp"},
	{"configs", "ssh"},
}

// IsChartValues reports whether the document is values for Argo CD's Helm chart, with parameters or without.
func (d Document) IsChartValues() bool {
	return d.Get("kind").Absent() && slices.ContainsFunc(d.charts(), func(chart Field) bool {
		return slices.ContainsFunc(chartKeys, func(keys []string) bool { return chart.Value.Get(keys...).Node != nil })
	})
}

func readParams(mapping Node, helm bool) *Params {
	params, data := &Params{Nodes: map[string]Node{}}, map[string]string{}
	var faults globalignore.Faults
	for _, field := range mapping.Fields() {
		key, value := field.Key.Text(), field.Value
		fault := globalignore.Fault{Source: envconfig.KeySource(key)}
		nested := nestedKey(key, value)
		if _, twice := data[key]; !envconfig.IsOurKey(key) && !envconfig.IsOurKey(nested) {
			continue
		} else if twice {
			fault.Problem, fault.Fix = "the key is given twice, and only the last would count", "join the two"
		}
		params.Nodes[fault.Source] = value

		var decoded any
		switch {
		case value.Absent() || value.Tag == "!!str":
			data[key] = value.Text()
		case value.Is(yaml.MappingNode) && !strings.HasSuffix(strings.ToLower(key), ".rules"):
			fault.Problem, fault.Fix = "keys are not nested", "write one key with dots, such as "+nested
		case helm && value.Decode(&decoded) == nil:
			data[key] = fmt.Sprint(decoded) // the chart's toString
		default:
			fault.Problem, fault.Fix = "the value is not a string, so the API server would refuse it", "put it in quotes, or write | after the key"
		}
		if fault.Problem != "" {
			faults = append(faults, fault)
		}
	}
	params.Config = envconfig.FromConfigMap(data)
	params.Config.Faults = append(params.Config.Faults, faults...)
	return params
}

// nestedKey joins a key with those of the maps beneath it, following the branch that is ours if there is one.
func nestedKey(key string, value Node) string {
	for _, field := range value.Fields() {
		if deeper := key + "." + field.Key.Text(); envconfig.IsOurKey(deeper) {
			if fields := field.Value.Fields(); len(fields) > 0 {
				return deeper + "." + fields[0].Key.Text()
			}
			return deeper
		}
	}
	return key
}

// misplaced turns our keys in another ConfigMap into faults.
func (p *Params) misplaced(name string) *Params {
	if len(p.Nodes) == 0 {
		return nil
	}
	p.Config = envconfig.Config{}
	for source := range p.Nodes {
		p.Config.Faults = append(p.Config.Faults, globalignore.Fault{
			Source: source, Problem: "has no effect in the ConfigMap " + globalignore.Quote(name), Fix: "move it to " + envconfig.ConfigMapName,
		})
	}
	return p
}
