package controller

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/tree"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

// leaves is an Application as the model sees it: a value for each leaf that exists. A leaf is
// "namespace", "label/x", "SOURCE/revision" or "SOURCE/parameter/x".
type leaves map[string]string

var (
	templateLeaves = []string{"namespace", "label/x", "a/revision", "b/revision", "a/parameter/x", "a/parameter/y", "b/parameter/x"}
	// The template never has these.
	extraLeaves = []string{"label/extra", "a/parameter/extra", "b/parameter/extra"}
)

const modelTemplate = `{metadata: {labels: {x: "0"}}, spec: {project: default, destination: {server: s, namespace: "0"}, sources: [
	{repoURL: r, chart: a, targetRevision: "0", helm: {parameters: [{name: fixed, value: "0"}, {name: x, value: "0"}, {name: "y", value: "0"}]}},
	{repoURL: r, chart: b, targetRevision: "0", helm: {parameters: [{name: fixed, value: "0"}, {name: x, value: "0"}]}}]}}`

func leavesOf(app *v1alpha1.Application) leaves {
	l := leaves{"namespace": app.Spec.Destination.Namespace}
	for key, value := range app.Labels {
		l["label/"+key] = value
	}
	for _, source := range app.Spec.Sources {
		l[source.Chart+"/revision"] = source.TargetRevision
		for _, parameter := range source.Helm.Parameters {
			l[source.Chart+"/parameter/"+parameter.Name] = parameter.Value
		}
	}
	return l
}

// setLeaf removes the leaf if the value is "".
func setLeaf(app *v1alpha1.Application, leaf, value string, random *rand.Rand) {
	parts := strings.Split(leaf, "/")
	i := slices.IndexFunc(app.Spec.Sources, func(s v1alpha1.ApplicationSource) bool { return s.Chart == parts[0] })
	switch {
	case leaf == "namespace":
		app.Spec.Destination.Namespace = value
	case parts[0] == "label":
		app.Labels[parts[1]] = value
	case parts[1] == "revision":
		app.Spec.Sources[i].TargetRevision = value
	default:
		helm := app.Spec.Sources[i].Helm
		switch at := slices.IndexFunc(helm.Parameters, func(p v1alpha1.HelmParameter) bool { return p.Name == parts[2] }); {
		case at >= 0 && value == "":
			helm.Parameters = slices.Delete(helm.Parameters, at, at+1)
		case at >= 0:
			helm.Parameters[at].Value = value
		case value != "":
			helm.Parameters = slices.Insert(helm.Parameters, random.IntN(len(helm.Parameters)+1), v1alpha1.HelmParameter{Name: parts[2], Value: value})
		}
	}
}

// A model says what must be live once the controller is at rest. It has no lists, ledger or field
// ownership. Every value is used once, so that what is right does not depend on when the controller looks.
type model struct {
	*rig
	random   *rand.Rand
	values   int
	template *v1alpha1.Application
	kept     leaves // "" is a kept removal
	misspelt bool   // the rule does not name the trusted managers
	log      []string
}

func (m *model) note(format string, args ...any) { m.log = append(m.log, fmt.Sprintf(format, args...)) }

func (m *model) pick(from ...[]string) string {
	all := slices.Concat(from...)
	return all[m.random.IntN(len(all))]
}

func (m *model) fresh() string {
	m.values++
	return fmt.Sprint(m.values)
}

func (m *model) write(manager string, changes leaves) {
	m.note("%s writes %v", manager, changes)
	app := m.app()
	for _, leaf := range slices.Sorted(maps.Keys(changes)) {
		setLeaf(app, leaf, changes[leaf], m.random)
	}
	m.api.Put(app, manager)
}

func (m *model) someChanges() leaves {
	changes := leaves{}
	for range 1 + m.random.IntN(3) {
		changes[m.pick(templateLeaves, extraLeaves)] = m.fresh()
	}
	return changes
}

func (m *model) trustedEdit() {
	changes := m.someChanges()
	if m.write(m.pick([]string{"trusted-1", "trusted-2"}), changes); !m.misspelt {
		maps.Copy(m.kept, changes)
	}
}

func (m *model) strangersEdit() { m.write("stranger", m.someChanges()) }

func (m *model) strangersRemoval() {
	m.write("stranger", leaves{m.pick([]string{"a/parameter/x", "a/parameter/y", "b/parameter/x"}): ""})
}

func (m *model) templateChange() {
	leaf, value := m.pick(templateLeaves), m.fresh()
	m.note("the template sets %s to %s", leaf, value)
	if setLeaf(m.template, leaf, value, m.random); m.random.IntN(4) == 0 {
		slices.Reverse(m.template.Spec.Sources)
	}
	if m.misspelt {
		delete(m.kept, leaf)
	}
	m.changeSet(func(set *v1alpha1.ApplicationSet) { set.Spec.Template = templateOf(m.template.DeepCopy()) })
}

func (m *model) hold(held bool) {
	m.note("held: %v", held)
	m.changeSet(func(set *v1alpha1.ApplicationSet) {
		if set.Annotations = nil; held {
			set.Annotations = map[string]string{envconfig.RulesAnnotation: "["}
		}
	})
}

func (m *model) forgetManagers() {
	m.note("managers are merged into ancient-changes")
	app := m.app()
	app.ManagedFields = app.ManagedFields[m.random.IntN(len(app.ManagedFields)):][:1]
	app.ManagedFields[0].Manager = "ancient-changes"
	m.api.Put(app, "")
}

// check ends any hold, lets the controller come to rest, and compares.
func (m *model) check() {
	m.t.Helper()
	m.broken = false
	m.hold(false)
	m.rest()
	want := leavesOf(m.template)
	maps.Copy(want, m.kept)
	maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
	require.Equal(m.t, want, leavesOf(m.app()), strings.Join(m.log, "\n"))

	writes := m.api.Writes()
	m.enqueue(setKey)
	m.rest()
	require.Equal(m.t, writes, m.api.Writes(), "one more pass wrote:\n%s", strings.Join(m.log, "\n"))
}

// The steps below are taken at rest: what they do to an edit that was never written down is not promised.

func (m *model) toggleRule() {
	m.misspelt = !m.misspelt
	m.note("misspelt: %v", m.misspelt)
	m.setParams(map[string]string{"managedFieldsManagers": map[bool]string{false: "trusted-*", true: "trusetd-*"}[m.misspelt]})
	m.check()
}

func (m *model) restartAround() {
	m.note("restart")
	if m.random.IntN(2) == 0 && !m.misspelt {
		m.trustedEdit()
	}
	if m.random.IntN(2) == 0 {
		m.templateChange()
	}
	m.restart()
}

func (m *model) dropManagedFields() {
	m.note("managedFields are dropped")
	app := m.app()
	app.ManagedFields = nil
	if m.api.Put(app, ""); m.random.IntN(2) == 0 {
		m.restart()
	}
	m.check()
}

func (m *model) restore() {
	m.note("restore")
	app := m.app()
	m.api.Delete(app.Name)
	app.ObjectMeta = metav1.ObjectMeta{Name: app.Name, Labels: app.Labels, Annotations: app.Annotations, Finalizers: app.Finalizers}
	m.api.Put(app, "argocd")
	m.deliver()
	m.check()
}

// removeOrUnset has a trusted manager remove a parameter. That ends an edit to it, and is otherwise one itself.
func (m *model) removeOrUnset() {
	leaf := m.pick([]string{"a/parameter/x", "b/parameter/x", "a/parameter/extra"})
	if leavesOf(m.app())[leaf] == "" || m.misspelt {
		return
	}
	m.write("trusted-1", leaves{leaf: ""})
	if _, edited := m.kept[leaf]; edited {
		delete(m.kept, leaf)
	} else {
		m.kept[leaf] = ""
	}
	m.check()
}

func (m *model) setBack() {
	leaf := m.pick(templateLeaves)
	m.write(m.pick([]string{"trusted-1", "stranger"}), leaves{leaf: leavesOf(m.template)[leaf]})
	delete(m.kept, leaf)
	m.check()
}

func (m *model) releaseAll() {
	m.note("release")
	m.edit("someone", `metadata: {annotations: {`+tree.ReleaseAnnotation+`: "*"}}`)
	clear(m.kept)
	m.check()
}

// FuzzModel interleaves edits and changes of the template with a watch that lags, queues that are served
// late, holds, generator errors, lost managedFields, rule changes, restores and restarts.
func FuzzModel(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		m := &model{random: rand.New(rand.NewPCG(seed, 1)), kept: leaves{}, template: fakeapi.Patched(t, &v1alpha1.Application{}, modelTemplate)}
		m.rig = newRig(t, map[string]string{"managedFieldsManagers": "trusted-*"}, m.template.DeepCopy())
		anyTime := []func(){
			m.trustedEdit, m.trustedEdit, m.strangersEdit, m.strangersEdit, m.strangersRemoval, m.templateChange, m.templateChange, m.forgetManagers,
			func() { m.hold(true) },
			func() { m.note("the generator fails"); m.broken = true; m.enqueue(setKey) },
			func() { m.note("the watch catches up"); m.deliver() },
			func() { m.note("a pass"); m.serveSets() },
			func() { m.note("tasks"); m.serveTasks() },
			func() { m.note("rest"); m.rest() },
		}
		atRest := []func(){m.toggleRule, m.restartAround, m.restartAround, m.restore, m.dropManagedFields, m.removeOrUnset, m.setBack, m.releaseAll}
		for range 6 {
			for range m.random.IntN(12) {
				anyTime[m.random.IntN(len(anyTime))]()
			}
			m.check()
			atRest[m.random.IntN(len(atRest))]()
		}
		m.check()
	})
}
