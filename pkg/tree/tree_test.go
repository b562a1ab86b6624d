package tree

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func spec(t *testing.T, text string) Map {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte("{metadata: {}, spec: " + text + "}"))
	require.NoError(t, err)
	parsed, err := Parse(converted)
	require.NoError(t, err)
	return parsed
}

func leaves(root *Node) map[string]string {
	all := map[string]string{}
	for n := range root.All {
		if n.IsLeaf() {
			all[n.Address()] = n.LivePointer()
		}
	}
	return all
}

func TestAddressesNameElementsAndNoValues(t *testing.T) {
	base := spec(t, `{source: {helm: {parameters: [{name: a/b, value: "1"}, {name: gone}], valueFiles: [a, b]}, kustomize: {images: ["web:1"], patches: [{patch: a}]}}}`)
	live := spec(t, `{source: {helm: {parameters: [{name: a/b, value: "2"}, {name: a/b}], valueFiles: [b, test, a]}, kustomize: {images: ["web:2"], patches: [{patch: b}]}}}`)
	found := leaves(Align(base, live))
	assert.Equal(t, map[string]string{
		"/spec/source/helm/parameters/[a~1b]/value": "/spec/source/helm/parameters/0/value",
		"/spec/source/helm/parameters/[a~1b]#2":     "/spec/source/helm/parameters/1",
		"/spec/source/helm/parameters/[gone]":       "/spec/source/helm/parameters/-",
		"/spec/source/helm/valueFiles/[#cb446e37]":  "/spec/source/helm/valueFiles/1",
		"/spec/source/helm/valueFiles/(order)":      "/spec/source/helm/valueFiles",
		"/spec/source/kustomize/images/[web]":       "/spec/source/kustomize/images/0",
		"/spec/source/kustomize/patches/0/patch":    "/spec/source/kustomize/patches/0/patch",
	}, found)

	locator := NewLocator(live, nil)
	for address, want := range found {
		pointer, _, _ := locator.Find(address)
		assert.Equal(t, want, pointer)
	}
}

func TestASourceKeepsItsNumber(t *testing.T) {
	sources := Sources(nil).Follow(spec(t, "{sources: [{repoURL: r, chart: a}, {repoURL: r, chart: b}, {repoURL: r, chart: c}]}"))
	live := spec(t, "{sources: [{repoURL: r, chart: new}, {repoURL: moved, chart: c}, {repoURL: r, chart: a}]}")
	root := Align(spec(t, "{sources: [{repoURL: r, chart: b}, {repoURL: r, chart: c}, {repoURL: r, chart: a}, {repoURL: r, chart: unseen}]}"), live)
	root.NumberSources(sources.Follow(live))
	assert.ElementsMatch(t, []string{"/spec/sources/1", "/spec/sources/2/repoURL", "/spec/sources/3", "/spec/sources/4"}, slices.Collect(maps.Keys(leaves(root))))
}

func TestReplace(t *testing.T) {
	base := spec(t, `{syncPolicy: {syncOptions: [A=1, B=1, C=1], retry: {limit: 1}}}`)
	live := spec(t, `{project: p, syncPolicy: {syncOptions: [C=2, A=1, D=1]}}`)
	root, values := Align(base, live), map[*Node]Value{}
	for n := range root.All {
		if n.IsLeaf() {
			values[n] = Value{n.Base, n.InBase}
		}
	}
	assert.Equal(t, base, root.Replace(values))
	assert.Equal(t, live, root.Replace(nil))
}
