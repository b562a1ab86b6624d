package merge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
)

// parts are those parts of an Application that rules reach, normalized. They leave out the ledger
// and the live delete hooks' finalizers, which belong to neither side.
type parts struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Finalizers  []string          `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Spec *v1alpha1.ApplicationSpec `json:"spec"`
}

func newParts(app *v1alpha1.Application) parts {
	p := parts{Spec: argo.NormalizeApplicationSpec(&app.Spec)}
	p.Metadata.Labels, p.Metadata.Annotations, p.Metadata.Finalizers = app.Labels, app.Annotations, app.Finalizers
	return p
}

func liveParts(live *v1alpha1.Application) parts {
	p := newParts(live)
	p.dropLedger()
	p.Metadata.Finalizers = slices.DeleteFunc(slices.Clone(live.Finalizers), IsDeleteHook)
	return p
}

// generatedParts are what Argo CD's reconciler would make of a generated Application with no rules.
func (k *Keeper) generatedParts(generated, live *v1alpha1.Application) parts {
	p := newParts(generated)
	p.Metadata.Labels = preserve(p.Metadata.Labels, live.Labels, k.preservedLabels)
	p.Metadata.Annotations = preserve(p.Metadata.Annotations, live.Annotations, k.preservedAnnotations)
	p.dropLedger()
	p.Metadata.Finalizers = slices.DeleteFunc(slices.Clone(generated.Finalizers), func(f string) bool {
		return IsDeleteHook(f) && slices.Contains(live.Finalizers, f)
	})
	if k.rolling && p.Spec.SyncPolicy != nil && p.Spec.SyncPolicy.Automated != nil {
		p.Spec.SyncPolicy.Automated.Enabled = new(false)
	}
	return p
}

// IsDeleteHook reports whether a finalizer is one that Argo CD adds for pre- or post-delete hooks.
// Those stay whatever the template and the rules say.
func IsDeleteHook(finalizer string) bool {
	return slices.ContainsFunc(deleteHooks, func(hook string) bool { return strings.HasPrefix(finalizer, hook) })
}

var deleteHooks = []string{v1alpha1.PreDeleteFinalizerName, v1alpha1.PostDeleteFinalizerName}

func preserve(generated, live map[string]string, keys []string) map[string]string {
	for _, key := range keys {
		if value, ok := live[key]; ok {
			generated = with(generated, key, value)
		}
	}
	return generated
}

func with(m map[string]string, key, value string) map[string]string {
	out := make(map[string]string, len(m)+1)
	maps.Copy(out, m)
	out[key] = value
	return out
}

func (p *parts) dropLedger() {
	if _, ok := p.Metadata.Annotations[LedgerAnnotation]; ok {
		p.Metadata.Annotations = maps.Clone(p.Metadata.Annotations)
		delete(p.Metadata.Annotations, LedgerAnnotation)
	}
}

// application puts back what the parts leave out.
func (p parts) application(generated, live *v1alpha1.Application, ledger string) *v1alpha1.Application {
	app := &v1alpha1.Application{
		Name: generated.Name, Namespace: generated.Namespace,
		Labels: p.Metadata.Labels, Annotations: p.Metadata.Annotations, Finalizers: slices.Clip(p.Metadata.Finalizers),
		Spec: *p.Spec,
	}
	for _, hook := range deleteHooks {
		for _, finalizer := range live.Finalizers {
			if strings.HasPrefix(finalizer, hook) {
				app.Finalizers = append(app.Finalizers, finalizer)
			}
		}
	}
	if ledger != "" {
		app.Annotations = with(app.Annotations, LedgerAnnotation, ledger)
	}
	return app
}

var semantic = conversion.EqualitiesOrDie(func(a, b runtime.RawExtension) bool { return bytes.Equal(a.Raw, b.Raw) })

func (p parts) equal(other parts) bool { return semantic.DeepEqual(p, other) }

// SameEditable reports whether two Applications have the same labels, annotations, finalizers and spec.
func SameEditable(a, b *v1alpha1.Application) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		slices.Equal(a.Finalizers, b.Finalizers) && semantic.DeepEqual(&a.Spec, &b.Spec)
}

func (p parts) tree() (tree, error) { return toTree(&p) }

func partsOf(t tree) (parts, error) {
	var p parts
	text, err := json.Marshal(t)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	if err != nil {
		return parts{}, fmt.Errorf("the kept values do not fit an Application: %w", err)
	}
	p.Spec = argo.NormalizeApplicationSpec(p.Spec)
	return p, nil
}
