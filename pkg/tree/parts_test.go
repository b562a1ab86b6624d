package tree

import (
	"encoding/json"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// Specs are compared as protobuf, which would miss a field that Argo CD gave only a JSON tag.
func TestEveryFieldOfTheCRDMakesSpecsDiffer(t *testing.T) {
	filled, err := Parse([]byte(lab.Filled(t, "application", "text").At("/spec")))
	require.NoError(t, err)
	decoded := func() (spec *v1alpha1.ApplicationSpec) {
		require.NoError(t, json.Unmarshal([]byte(lab.JSON(filled)), &spec))
		return spec
	}
	whole, fields := decoded(), 0
	assert.True(t, IdenticalSpecs(whole, decoded()))
	for n := range Expand(Map{"spec": filled}).All {
		if n.Depth < 2 || n.Element != nil {
			continue
		}
		parent := n.Parent.Live.(Map)
		delete(parent, n.Key)
		assert.False(t, IdenticalSpecs(whole, decoded()), n.LivePointer())
		parent[n.Key] = n.Live
		fields++
	}
	assert.Greater(t, fields, 200)
}
