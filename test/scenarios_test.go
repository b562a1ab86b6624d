package test

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A scenario is the ApplicationSet shop, some rules, and what happens to them.
type scenario struct {
	Name string
	// Recipe takes Params from the section of docs/recipes.md that has the scenario's name.
	Recipe    bool
	Params    params
	Args, Env []string
	// Template and Set are merge patches.
	Template, Set json.RawMessage
	Steps         []step
}

// A step does these things in order, and then waits for what it wants.
type step struct {
	Stop bool
	// Edit changes shop-a as the manager By. Template and Set change shop. Each is a merge patch or a JSON patch.
	By                  string
	Edit, Template, Set json.RawMessage
	Params              *params
	Start               bool
	// NoRefresh is for a set that cannot be generated, and so never ends a refresh.
	NoRefresh bool

	// Want has values of shop-a, by pointer.
	Want map[string]json.RawMessage
	// Event and Condition are regular expressions.
	Event, Condition string
	// Writes counts the controller's requests to change an Application during the step.
	Writes *int
}

func readScenarios(t *testing.T, file string) []scenario {
	t.Helper()
	var scenarios []scenario
	require.NoError(t, yaml.UnmarshalStrict([]byte(lab.ReadFile(t, file)), &scenarios))
	return scenarios
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/scenarios/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		for _, s := range readScenarios(t, file) {
			t.Run(s.Name, s.run)
		}
	}
}

type player struct {
	t          *testing.T
	argo       *lab.Namespace
	tap        *lab.Tap
	launch     lab.Launch
	controller *lab.Controller
}

func (s scenario) run(t *testing.T) {
	argo := install(t)
	if s.Recipe {
		s.Params = recipes(t)[s.Name]
		require.NotEmpty(t, s.Params)
	}
	argo.SetParams(s.Params)
	p := &player{t: t, argo: argo, tap: argo.Tap()}
	p.launch = lab.Launch{As: p.tap.Config, Args: s.Args, Env: s.Env}
	argo.Create(merged(t, shop, inTemplate(s.Template), cmp.Or(string(s.Set), "{}")))
	p.controller = argo.Start(p.launch)
	argo.Await("shop-a")
	for i, step := range s.Steps {
		t.Logf("step %d", i+1)
		p.play(step)
	}

	generation, writes := argo.Get(lab.ApplicationSet, "shop").GetGeneration(), p.tap.ApplicationWrites()
	argo.Refresh("shop")
	assert.Equal(t, writes, p.tap.ApplicationWrites(), "one more pass wrote to an Application")
	assert.Equal(t, generation, argo.Get(lab.ApplicationSet, "shop").GetGeneration(), "the controller changed the set's spec")
	assert.NotContains(t, p.controller.Log()+argo.Events()+string(p.controller.Metrics()), "hunter2", "a field's value was given away")
}

func inTemplate(patch json.RawMessage) string {
	if len(patch) > 0 && patch[0] == '[' {
		return strings.ReplaceAll(string(patch), `"path":"/`, `"path":"/spec/template/`)
	}
	return `{"spec":{"template":` + cmp.Or(string(patch), "{}") + `}}`
}

func (p *player) play(s step) {
	argo, writes := p.argo, p.tap.ApplicationWrites()
	if s.Stop {
		p.controller.Kill()
	}
	if s.Edit != nil {
		argo.Patch(lab.Application, "shop-a", cmp.Or(s.By, "kubectl-edit"), string(s.Edit))
	}
	if s.Template != nil {
		argo.Patch(lab.ApplicationSet, "shop", "admin", inTemplate(s.Template))
	}
	if s.Set != nil {
		argo.Patch(lab.ApplicationSet, "shop", "admin", string(s.Set))
	}
	if s.Params != nil && s.Stop {
		argo.SetParams(*s.Params)
	} else if s.Params != nil {
		reload(argo, p.controller, *s.Params)
	}
	if s.Start {
		p.controller = argo.Start(p.launch)
	}

	if !s.NoRefresh {
		argo.Refresh("shop") // so that a value that is there has outlived a pass
	}
	var want []string
	for pointer, value := range s.Want {
		want = append(want, pointer, strings.Replace(string(value), `"`+lab.Absent+`"`, lab.Absent, 1))
	}
	argo.Await("shop-a", want...)
	awaitText(p.t, argo.Events, s.Event)
	awaitText(p.t, conditionsOf(argo), s.Condition)
	p.controller.Settle(0)
	require.NoError(p.t, argo.Check(lab.Application, "shop-a", want...))
	if s.Writes != nil {
		require.Equal(p.t, *s.Writes, p.tap.ApplicationWrites()-writes, "writes")
	}
}

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// recipes returns the ConfigMap keys that each section of docs/recipes.md shows first.
func recipes(t *testing.T) map[string]params {
	t.Helper()
	all := map[string]params{}
	for _, section := range strings.Split(lab.ReadFile(t, lab.Path("docs/recipes.md")), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		block := yamlBlock.FindStringSubmatch(section)
		if block == nil {
			continue
		}
		var data params
		require.NoError(t, yaml.UnmarshalStrict([]byte(block[1]), &data), title)
		all[title] = params{}
		for key, value := range data {
			all[title][strings.TrimPrefix(key, lab.KeyPrefix)] = value
		}
	}
	return all
}
