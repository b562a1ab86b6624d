package merge

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// A scriptStep does these things in order. Unless it is Unseen, a pass follows.
type scriptStep struct {
	Stop           bool
	Wait           string
	By             string
	Edit, Template json.RawMessage
	Rule           json.RawMessage
	Unseen         bool
	// Want is how the live Application must then differ from the template, as a patch.
	Want json.RawMessage
	// End, if given, is why each difference goes.
	End End
	// Ledger is a regular expression.
	Ledger string
}

// TestScripts runs testdata/edits.yaml: the life of an edit.
func TestScripts(t *testing.T) {
	text, err := os.ReadFile("testdata/edits.yaml")
	require.NoError(t, err)
	var scripts []struct {
		Name           string
		Rule, Template json.RawMessage
		Steps          []scriptStep
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &scripts))
	for _, script := range scripts {
		t.Run(script.Name, func(t *testing.T) {
			base := patched(t, &v1alpha1.Application{}, `{metadata: {name: app}, spec: {project: default, destination: {server: s}, source: {repoURL: r, targetRevision: main}}}`)
			w := &world{t: t, keeper: keeperOf(t, string(script.Rule)), generated: base}
			if script.Template != nil {
				w.template(string(script.Template))
			}
			w.pass()
			for i, step := range script.Steps {
				t.Logf("step %d", i+1)
				w.play(step)
			}
		})
	}
}

func (w *world) play(step scriptStep) {
	if step.Stop {
		w.stop()
	}
	if step.Wait != "" {
		wait, err := time.ParseDuration(step.Wait)
		require.NoError(w.t, err)
		w.now = w.clock().Add(wait)
	}
	if step.Edit != nil {
		w.edit(step.By, string(step.Edit))
	}
	if step.Template != nil {
		w.template(string(step.Template))
	}
	if step.Rule != nil {
		w.keeper = keeperOf(w.t, string(step.Rule))
	}
	if step.Unseen {
		return
	}
	for _, d := range w.keep().Differences {
		if step.End != NotEnded {
			assert.Equal(w.t, step.End, d.End, d.Address)
		}
	}
	if w.pass(); step.Want != nil {
		w.is(patched(w.t, w.generated, string(step.Want)))
	}
	assert.Regexp(w.t, step.Ledger, w.ledger())
}
