package merge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/require"
)

// leaves is an Application as the model sees it: a value for each leaf that exists. A leaf is
// "namespace", "label/x", "SOURCE/revision" or "SOURCE/parameter/x".
type leaves map[string]string

var (
	modelSources = []string{"a", "b"}
	modelLeaves  = []string{
		"namespace", "label/x", "label/y", "a/revision", "b/revision",
		"a/parameter/x", "a/parameter/y", "a/parameter/z", "b/parameter/x", "b/parameter/y",
	}
)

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
	case parts[0] == "label" && value == "":
		delete(app.Labels, parts[1])
	case parts[0] == "label":
		app.Labels = with(app.Labels, parts[1], value)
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

func changeLeaves(app *v1alpha1.Application, random *rand.Rand) *v1alpha1.Application {
	app = app.DeepCopy()
	for range 1 + random.IntN(3) {
		leaf, values := modelLeaves[random.IntN(len(modelLeaves))], []string{"1", "2", "3", ""}
		if leaf == "namespace" || strings.HasSuffix(leaf, "revision") {
			values = values[:3]
		}
		setLeaf(app, leaf, values[random.IntN(len(values))], random)
	}
	if random.IntN(5) == 0 {
		slices.Reverse(app.Spec.Sources)
	}
	return app
}

// A model says, with no lists, ledger or field ownership, which edits are to be kept.
type model struct {
	seen  leaves          // live, when a pass last saw it
	kept  leaves          // "" is a kept removal
	whole map[string]bool // parameters that a trusted manager added, and the template has not had since
}

// see takes in all that one manager has changed since the last time.
func (m *model) see(live, template leaves, trusted bool) {
	for _, leaf := range modelLeaves {
		isParameter := strings.Contains(leaf, "parameter")
		if live[leaf] != m.seen[leaf] {
			if delete(m.kept, leaf); trusted && (live[leaf] != "" || isParameter) { // a removed map key has no owner
				m.kept[leaf] = live[leaf]
			}
			m.whole[leaf] = trusted && (m.whole[leaf] || m.seen[leaf] == "")
		}
		m.whole[leaf] = m.whole[leaf] && template[leaf] == "" && live[leaf] != ""
		if m.kept[leaf] == template[leaf] || isParameter && template[leaf] == "" && !m.whole[leaf] {
			delete(m.kept, leaf)
		}
	}
	m.seen = live
}

func (m *model) desired(template leaves) leaves {
	want := maps.Clone(template)
	maps.Copy(want, m.kept)
	maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
	return want
}

// TestModel interleaves template changes, trusted and untrusted edits, passes whose write is lost, and restarts.
func TestModel(t *testing.T) {
	const rules = "managedFieldsManagers: trusted-*"
	for seed := range uint64(250) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			var sources []string
			for _, name := range modelSources {
				sources = append(sources, fmt.Sprintf(`{repoURL: r, chart: %s, targetRevision: "1", helm: {parameters: [{name: fixed, value: "0"}, {name: x, value: "1"}]}}`, name))
			}
			w := newWorld(t, rules, `spec: {destination: {namespace: "1"}, sources: [`+strings.Join(sources, ",")+`]}`)
			m := &model{seen: leavesOf(w.live), kept: leaves{}, whole: map[string]bool{}}

			for step := range 25 {
				manager := []string{"trusted-1", "trusted-2", "stranger", ""}[random.IntN(4)]
				if manager != "" {
					w.write(manager, changeLeaves(w.live, random))
				}
				if random.IntN(2) == 0 {
					w.generated = changeLeaves(w.generated, random)
				}
				m.see(leavesOf(w.live), leavesOf(w.generated), strings.HasPrefix(manager, "trusted"))
				if random.IntN(4) == 0 {
					w.see()
					continue
				}
				if !w.pass() {
					w.see() // an edit that needs no write is on record only in memory, so no restart follows it
				}
				require.Equal(t, m.desired(leavesOf(w.generated)), leavesOf(w.live), "step %d, by %q", step, manager)
				m.seen, w.keeper = leavesOf(w.live), keeperOf(t, rules) // a restart
			}
		})
	}
}
