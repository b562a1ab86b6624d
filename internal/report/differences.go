package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A finding gathers the Applications and paths that have one manager or rule in common.
type finding struct{ applications, paths []string }

type findings map[string]*finding

// add reports whether the Application is new to the subject.
func (fs findings) add(subject, application, path string) bool {
	const mostPaths = 100
	if fs[subject] == nil {
		fs[subject] = &finding{}
	}
	f, path := fs[subject], globalignore.Quote(path)
	if len(f.paths) < mostPaths && !slices.Contains(f.paths, path) {
		f.paths = append(f.paths, path)
	}
	if n := len(f.applications); n > 0 && f.applications[n-1] == application {
		return false
	}
	f.applications = append(f.applications, application)
	return true
}

// message words all findings as one event, so that a change to a whole fleet makes no flood.
func (fs findings) message(format string) string {
	var parts []string
	for _, subject := range slices.Sorted(maps.Keys(fs)) {
		f := fs[subject]
		slices.Sort(f.applications)
		slices.Sort(f.paths)
		parts = append(parts, fmt.Sprintf(format, subject, some(f.paths, ", "), some(f.applications, ", ")))
	}
	return some(parts, "; ")
}

// reportDifferences tells of edits that the pass reverted, and of template changes that it held back.
func (r *Reporter) reportDifferences(p *pass.Pass) {
	reverted, heldBack := findings{}, findings{}
	var edits []edit
	current := make(map[string]*v1alpha1.Application, len(p.Items))
	for _, item := range p.Items {
		name := item.Generated.Name
		template := templateChanges{now: item.Generated, before: r.previous[name]}
		if current[name] = item.Generated; item.Held != nil || item.Live != nil && item.Result.Changed && !item.Updated {
			current[name] = template.before
			continue
		}
		for _, d := range item.Result.Differences {
			ours := slices.Contains(d.Managers, globalignore.OwnManager)
			switch {
			case d.Rule != nil && (ours || template.touch(d)):
				heldBack.add(fmt.Sprintf("%s (%s)", d.Rule, globalignore.Quote(d.By)), name, d.Path)
			case d.Rule == nil && item.Updated && !ours && template.isEdit(d):
				manager := cmp.Or(append(slices.Clip(d.Managers), merge.UnknownManager)...)
				if reverted.add(globalignore.Quote(manager), name, d.Path) {
					metrics.Reverts.WithLabelValues(metrics.ManagerLabel(manager)).Inc()
				}
				if e := (edit{name, manager, d.Field}); d.Guard == "" && !slices.Contains(edits[max(0, len(edits)-len(item.Result.Differences)):], e) {
					edits = append(edits, e)
				}
			}
		}
	}
	r.previous = current

	if len(reverted) > 0 {
		r.emit(p, corev1.EventTypeNormal, reasonReverted, reverted.message("reverted an edit by manager %s to %s in %s"))
	}
	if message := heldBack.message("%s keeps %s from following the template in %s"); r.isNew(reasonHeldBack, message) || message != "" && r.generation != p.Set.Generation {
		r.emit(p, corev1.EventTypeNormal, reasonHeldBack, message)
	}
	r.generation = p.Set.Generation
	r.reportFights(p, edits)
}
