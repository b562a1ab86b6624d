package render

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/test/lab"
)

func params(n int) map[string]any {
	return map[string]any{
		"name": fmt.Sprintf("App_%d", n), "cluster": "eu", "url": "https://eu.example.com", "server": "https://eu", "branch": "main",
		"quote": "a\"b\\<&>\n\u2028\xff", "number": float64(n), "list": []any{"b", "a"}, "nested": "{{.name}}",
		"path": map[string]any{"path": "apps/a", "basename": "a"}, "path.basename": "a", "values": map[string]any{"k": "v"},
	}
}

// same renders a template several times with one Renderer, and with Argo CD's.
func same(t *testing.T, app *v1alpha1.Application, policy *v1alpha1.ApplicationSetSyncPolicy, goTemplate bool, options []string, oneFault bool) {
	t.Helper()
	before := lab.JSON(app)
	var renderer Renderer
	var results []*v1alpha1.Application
	var wanted []string
	for n := range 3 {
		ours, theirs := params(n), params(n)
		got, err := renderer.RenderTemplateParams(app, policy, ours, goTemplate, options)
		want, wantErr := stock.RenderTemplateParams(app, policy, theirs, goTemplate, options)
		require.Equal(t, wantErr == nil, err == nil, "%v, but Argo CD: %v", err, wantErr)
		if err != nil && oneFault { // of several in one map, Argo CD reports any
			require.EqualError(t, err, wantErr.Error())
		} else if err == nil {
			results, wanted = append(results, got), append(wanted, lab.JSON(want))
			require.Equal(t, theirs, ours)
		}
	}
	for i := range results { // only now, as they share memory
		require.Equal(t, wanted[i], lab.JSON(results[i]))
	}
	require.Equal(t, before, lab.JSON(app))
}

func TestArgoCDsExamples(t *testing.T) {
	examples := 0
	require.NoError(t, filepath.WalkDir(lab.ArgoPath("applicationset/examples"), func(path string, _ fs.DirEntry, err error) error {
		var set v1alpha1.ApplicationSet
		if strings.HasSuffix(path, ".yaml") && yaml.Unmarshal([]byte(lab.ReadFile(t, path)), &set) == nil && set.Kind == "ApplicationSet" {
			examples++
			app := template.GetTempApplication(set.Spec.Template)
			same(t, app, set.Spec.SyncPolicy, set.Spec.GoTemplate, set.Spec.GoTemplateOptions, false)
			same(t, app, nil, set.Spec.GoTemplate, nil, false)
		}
		return err
	}))
	assert.Greater(t, examples, 40)
}

var (
	goodStrings = []string{
		"", " ", "plain", "}} {", "{{.name}}", "a{{ .path.basename }}b", "{{.quote}}", "{{.number}}", "{{- /* c */ -}}",
		"{{ .name | normalize }}", "{{ slugify 5 .name }}", `{{ index .values "k" | upper | quote }}`, "{{range .list}}{{.}},{{end}}",
		"{{ toYaml .values }}", "{{ tpl .nested . }}", `{{define "x"}}{{.name}}{{end}}{{template "x" .}}`, `{{ fromYaml "a: 1" }}`, `{{ dig "a" "b" .values }}`,
	}
	plainStrings = []string{"", "plain", "{{name}}", "{{ path.basename }}-{{other}}", "{{quote}}", "{{number}}", "{{}}", "{{a\n}}", "}}{{"}
	badStrings   = []string{"{{.missing}}", "{{.name.x}}", "{{", "{{a}} {{", `{{env "HOME"}}`, `{{fail "no"}}`, "{{nope}}", `{{ set . "a" 1 | fail }}`, `{{define "x"}}{{end}}`}
)

func TestEachString(t *testing.T) {
	for _, text := range append(append(goodStrings, plainStrings...), badStrings...) {
		for _, options := range [][]string{nil, {"missingkey=error"}, {"missingkey=error", "missingkey=zero"}} {
			for _, goTemplate := range []bool{true, false} {
				same(t, &v1alpha1.Application{Name: text}, nil, goTemplate, options, true)
				want, wantErr := stock.Replace(text, params(0), goTemplate, options)
				got, err := new(Renderer).Replace(text, params(0), goTemplate, options)
				assert.Equal(t, fmt.Sprint(want, wantErr), fmt.Sprint(got, err))
			}
		}
	}
}

func TestAStringThatChangesItsParametersAffectsThoseAfterIt(t *testing.T) {
	app := &v1alpha1.Application{Name: "{{.name}}", Spec: v1alpha1.ApplicationSpec{
		Source: &v1alpha1.ApplicationSource{RepoURL: `{{ $_ := set . "name" "changed" }}`, Path: "{{.name}}"}, Project: "{{.name}}",
	}}
	same(t, app, nil, true, nil, true)
}

func TestRandomFunctionsRunForEachApplication(t *testing.T) {
	var renderer Renderer
	app, names := &v1alpha1.Application{Name: "{{ randAlpha 20 }}"}, map[string]bool{}
	for range 3 {
		rendered, err := renderer.RenderTemplateParams(app, nil, params(0), true, nil)
		require.NoError(t, err)
		names[rendered.Name] = true
	}
	assert.Len(t, names, 3)
}

func TestWhatIsLeftToArgoCD(t *testing.T) {
	app := &v1alpha1.Application{Name: "{{.name}}"}
	rendered, err := new(Renderer).RenderTemplateParams(app, nil, nil, true, nil)
	require.NoError(t, err)
	assert.Same(t, app, rendered, "with no parameters there is no finalizer either")
	assert.Panics(t, func() {
		_, _ = new(Renderer).RenderTemplateParams(&v1alpha1.Application{}, nil, params(0), true, []string{"typo"})
	})
	for _, raw := range []string{`{"{{.name}}": 1, "b": "{{.name}}"}`, `["{{.name}}"]`, `null`, ``, `a: "{{.name}}"`} {
		helm := &v1alpha1.ApplicationSourceHelm{ValuesObject: &runtime.RawExtension{Raw: []byte(raw)}}
		app := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{Source: &v1alpha1.ApplicationSource{Helm: helm}}}
		want, wantErr := stock.RenderTemplateParams(app, nil, params(0), true, nil)
		got, err := new(Renderer).RenderTemplateParams(app, nil, params(0), true, nil)
		assert.True(t, reflect.DeepEqual(want, got) && reflect.DeepEqual(wantErr, err), raw)
	}
}

// TestGeneratedTemplates fills every field that a template has, whatever Argo CD adds to it.
func TestGeneratedTemplates(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		goTemplate, pool := seed%3 != 0, goodStrings
		if !goTemplate {
			pool = plainStrings
		}
		faults := int(seed % 4 / 3)
		text := func() string {
			if faults > 0 && random.IntN(40) == 0 {
				faults--
				return badStrings[random.IntN(len(badStrings))]
			}
			return pool[random.IntN(len(pool))]
		}
		var spec v1alpha1.ApplicationSetTemplate
		randfill.NewWithSeed(int64(seed)).NilChance(0.35).NumElements(0, 2).Funcs(
			func(s *string, _ randfill.Continue) { *s = text() },
			func(s *v1alpha1.KustomizeImage, _ randfill.Continue) { *s = v1alpha1.KustomizeImage(text()) },
			func(m *map[string]bool, _ randfill.Continue) { *m = map[string]bool{"allowNameChange": true} },
			func(m *map[string]string, _ randfill.Continue) {
				*m = map[string]string{"a": text(), "b" + text(): text(), "c": "d"}
			},
			func(raw *runtime.RawExtension, _ randfill.Continue) {
				raw.Raw = fmt.Appendf(nil, `{"z": %s, "big": 12345678901234567890, "f": 1.0, "gone": null, "a": [null, {"n": null, "s": %s}, {}], "<": "&"}`,
					json.RawMessage(lab.JSON(text())), json.RawMessage(lab.JSON(text())))
			},
		).Fill(&spec)
		policy := &v1alpha1.ApplicationSetSyncPolicy{PreserveResourcesOnDeletion: seed%5 == 0}
		same(t, template.GetTempApplication(spec), policy, goTemplate, []string{"missingkey=error"}[:seed%2], true)
	}
}
