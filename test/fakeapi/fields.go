// Package fakeapi is an API server for Applications that lives in the test's process. Kubernetes' own
// field manager works out who owns what, and the test says when the watch hears of a change.
package fakeapi

import (
	"encoding/json"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"sigs.k8s.io/yaml"
)

var fieldManager = managedfieldstest.NewFakeFieldManager(managedfields.NewDeducedTypeConverter(), v1alpha1.ApplicationSchemaGroupVersionKind)

// Write returns an Application as the API server would store a manager's write. Old is nil for a create.
func Write(t require.TestingT, old, app *v1alpha1.Application, manager string) *v1alpha1.Application {
	convert := func(app *v1alpha1.Application) *unstructured.Unstructured {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(app)
		require.NoError(t, err)
		delete(object, "status")
		converted := &unstructured.Unstructured{Object: object}
		converted.SetGroupVersionKind(v1alpha1.ApplicationSchemaGroupVersionKind)
		return converted
	}
	before, after := convert(&v1alpha1.Application{}), convert(app)
	delete(before.Object, "spec")
	if old != nil {
		before = convert(old)
	}
	if len(before.GetManagedFields()) > 0 {
		after.SetManagedFields(nil)
	}
	written, err := fieldManager.Update(before, after, manager)
	require.NoError(t, err)
	stored := &v1alpha1.Application{}
	require.NoError(t, json.Unmarshal(encode(t, written), stored))
	return stored
}

// Patched applies YAML to an Application: a list as a JSON patch, a map as a merge patch.
func Patched(t require.TestingT, app *v1alpha1.Application, patch string) *v1alpha1.Application {
	text, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(t, err, patch)
	if operations, notList := jsonpatch.DecodePatch(text); notList == nil {
		text, err = operations.Apply(encode(t, app))
	} else {
		text, err = jsonpatch.MergePatch(encode(t, app), text)
	}
	require.NoError(t, err, patch)
	result := &v1alpha1.Application{}
	require.NoError(t, json.Unmarshal(text, result))
	return result
}

func encode[T any](t require.TestingT, object T) []byte {
	text, err := json.Marshal(object)
	require.NoError(t, err)
	return text
}
