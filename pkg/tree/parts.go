package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
)

// The annotations of an Application that are the controller's own business, and never an edit.
const (
	// LedgerAnnotation holds the ledger.
	LedgerAnnotation = "appset-ext/ledger"
	// ReleaseAnnotation asks the controller to hand fields back to the template.
	ReleaseAnnotation = "appset-ext/release"
	// NoticeAnnotation is a banner in Argo CD's UI. It is the controller's only if it starts with NoticePrefix.
	NoticeAnnotation = "notice.argocd.argoproj.io/content"
	NoticePrefix     = "Kept by appset-ext: "
)

// Parts are the editable parts of an Application, normalized as Argo CD does. They leave out the
// controller's own annotations. They share memory with the Application.
type Parts struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Finalizers  []string          `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Spec *v1alpha1.ApplicationSpec `json:"spec"`
}

// PartsOf returns the parts of an Application, without the finalizers of delete hooks.
func PartsOf(app *v1alpha1.Application) Parts {
	p := rawParts(app)
	p.Spec = argo.NormalizeApplicationSpec(p.Spec)
	if slices.ContainsFunc(app.Finalizers, IsDeleteHook) {
		p.Metadata.Finalizers = slices.DeleteFunc(slices.Clone(app.Finalizers), IsDeleteHook)
	}
	for key, value := range app.Annotations {
		if isOwnAnnotation(key, value) {
			p.Metadata.Annotations = maps.Clone(app.Annotations)
			maps.DeleteFunc(p.Metadata.Annotations, isOwnAnnotation)
			break
		}
	}
	return p
}

func rawParts(app *v1alpha1.Application) Parts {
	p := Parts{Spec: &app.Spec}
	p.Metadata.Labels, p.Metadata.Annotations, p.Metadata.Finalizers = app.Labels, app.Annotations, app.Finalizers
	return p
}

func isOwnAnnotation(key, value string) bool {
	return key == LedgerAnnotation || key == ReleaseAnnotation || key == NoticeAnnotation && strings.HasPrefix(value, NoticePrefix)
}

var deleteHooks = []string{v1alpha1.PreDeleteFinalizerName, v1alpha1.PostDeleteFinalizerName}

// IsDeleteHook reports whether a finalizer is one that Argo CD adds for pre- or post-delete hooks.
// Those stay whatever the template and the rules say.
func IsDeleteHook(finalizer string) bool {
	return slices.ContainsFunc(deleteHooks, func(hook string) bool { return strings.HasPrefix(finalizer, hook) })
}

// Application returns an Application with these parts, and with the name and delete hooks of another.
func (p Parts) Application(like *v1alpha1.Application) *v1alpha1.Application {
	app := &v1alpha1.Application{
		Name: like.Name, Namespace: like.Namespace,
		Labels: p.Metadata.Labels, Annotations: p.Metadata.Annotations, Finalizers: slices.Clip(p.Metadata.Finalizers),
		Spec: *p.Spec,
	}
	for _, hook := range deleteHooks {
		for _, finalizer := range like.Finalizers {
			if strings.HasPrefix(finalizer, hook) {
				app.Finalizers = append(app.Finalizers, finalizer)
			}
		}
	}
	return app
}

// Equal is a quick test. It may be false for a valuesObject that is only written another way.
func (p Parts) Equal(other Parts) bool {
	a, b := &p.Metadata, &other.Metadata
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		slices.Equal(a.Finalizers, b.Finalizers) && IdenticalSpecs(p.Spec, other.Spec)
}

// Identical reports whether two Applications have the very same labels, annotations, finalizers and
// spec, before anything is normalized or left out.
func Identical(a, b *v1alpha1.Application) bool { return rawParts(a).Equal(rawParts(b)) }

// SameSpec reports whether two specs are equal once they are normalized.
func SameSpec(a, b *v1alpha1.ApplicationSpec) bool {
	return IdenticalSpecs(argo.NormalizeApplicationSpec(a), argo.NormalizeApplicationSpec(b))
}

// IdenticalSpecs reports whether two specs are equal as they are. It compares by Argo CD's generated protobuf
// code, which is many times faster than reflection. As in JSON, an empty list or map is the same there as none.
func IdenticalSpecs(a, b *v1alpha1.ApplicationSpec) bool {
	first, firstErr := a.Marshal()
	second, secondErr := b.Marshal()
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// Map converts the parts to JSON.
func (p Parts) Map() (Map, error) { return From(&p) }

// Maps converts the parts of two Applications. If their specs are equal, the two share one.
func Maps(a, b Parts) (first, second Map, err error) {
	if first, err = a.Map(); err != nil {
		return nil, nil, err
	}
	shared := IdenticalSpecs(a.Spec, b.Spec)
	if shared {
		b.Spec = nil
	}
	if second, err = b.Map(); err == nil && shared {
		second["spec"] = first["spec"]
	}
	return first, second, err
}

// Normalize converts JSON to parts, and returns those as JSON again.
func Normalize(object Map) (Parts, Map, error) {
	var p Parts
	text, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	if err != nil {
		return Parts{}, nil, fmt.Errorf("the kept values do not fit an Application: %w", err)
	}
	p.Spec = argo.NormalizeApplicationSpec(p.Spec)
	object, err = p.Map()
	return p, object, err
}

// Compare aligns the parts of two Applications. It returns nil if they are equal.
func Compare(base, live *v1alpha1.Application) (*Node, error) {
	baseParts, liveParts := PartsOf(base), PartsOf(live)
	if baseParts.Equal(liveParts) {
		return nil, nil
	}
	baseMap, liveMap, err := Maps(baseParts, liveParts)
	if err != nil || Equal(baseMap, liveMap) {
		return nil, err
	}
	return Align(baseMap, liveMap), nil
}
