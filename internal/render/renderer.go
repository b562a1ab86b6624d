// Package render fills in ApplicationSet templates as Argo CD does, only faster: it finds a
// template's variable strings once, parses each once, and shares all that is literal.
// Whatever it does not cover, and every failure, is handed to Argo CD's own renderer.
package render

import (
	"reflect"

	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

var stock utils.Render

// A Renderer serves one pass, and is not safe for concurrent use. The Applications that it returns
// share memory with the template and each other: copy before changing anything beneath the top.
type Renderer struct {
	template *v1alpha1.Application
	fill     filler
	covered  bool

	patch     string
	fillPatch textFunc
}

var _ utils.Renderer = (*Renderer)(nil)

// RenderTemplateParams implements [utils.Renderer].
func (r *Renderer) RenderTemplateParams(template *v1alpha1.Application, policy *v1alpha1.ApplicationSetSyncPolicy,
	params map[string]any, goTemplate bool, options []string,
) (*v1alpha1.Application, error) {
	if template != nil && template != r.template {
		p := planner{syntax: newSyntax(goTemplate, options)}
		r.template, r.fill = template, p.plan(reflect.ValueOf(template).Elem())
		r.covered = p.syntax.known && !p.uncovered
	}
	if template == nil || len(params) == 0 || !r.covered {
		return stock.RenderTemplateParams(template, policy, params, goTemplate, options)
	}

	app := *template
	if r.fill != nil {
		if err := r.fill(reflect.ValueOf(&app).Elem(), params); err != nil {
			return nil, err
		}
	}
	if len(app.Finalizers) == 0 && (policy == nil || !policy.PreserveResourcesOnDeletion) {
		app.Finalizers = []string{v1alpha1.ResourcesFinalizerName}
	}
	return &app, nil
}

// Replace implements [utils.Renderer].
func (r *Renderer) Replace(text string, params map[string]any, goTemplate bool, options []string) (string, error) {
	syntax := newSyntax(goTemplate, options)
	if !syntax.known {
		return stock.Replace(text, params, goTemplate, options)
	}
	if r.fillPatch == nil || text != r.patch {
		r.patch, r.fillPatch = text, syntax.compile(text)
	}
	return r.fillPatch(params)
}
