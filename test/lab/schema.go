package lab

import (
	"encoding/json"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Filled returns an object with every field that a CRD of Argo CD's allows, such as "application",
// but for its metadata. Each string is the given text, so that two objects can differ everywhere.
func Filled(t T, crd, text string) *Object {
	t.Helper()
	var definition apiextensionsv1.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal([]byte(ReadFile(t, ArgoPath("manifests/crds/"+crd+"-crd.yaml"))), &definition))
	o := &Object{}
	o.Object = fill(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, text).(map[string]any)
	o.SetGroupVersionKind(Application.GroupVersion().WithKind(definition.Spec.Names.Kind))
	return o
}

func fill(schema *apiextensionsv1.JSONSchemaProps, text string) any {
	switch {
	case len(schema.Enum) > 0:
		return json.RawMessage(schema.Enum[0].Raw)
	case schema.XIntOrString, schema.Type == "integer", schema.Type == "number":
		return len(text)
	case schema.Type == "boolean":
		return true
	case schema.Format == "date-time":
		return "2026-01-01T00:00:00Z"
	case schema.Format == "byte":
		return []byte(text)
	case schema.Type == "string":
		return text
	case schema.Type == "array":
		return []any{fill(schema.Items.Schema, text)}
	}
	object := map[string]any{}
	for name, property := range schema.Properties {
		object[name] = fill(&property, text)
	}
	if more := schema.AdditionalProperties; more != nil && more.Schema != nil {
		object["key"] = fill(more.Schema, text)
	} else if schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields {
		object["key"] = text
	}
	return object
}
