package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// The kinds that tests work with.
var (
	Application    = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}
	ApplicationSet = Application.GroupVersion().WithKind("ApplicationSet")
	ConfigMap      = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	Secret         = ConfigMap.GroupVersion().WithKind("Secret")
	Event          = ConfigMap.GroupVersion().WithKind("Event")
)

// An Object is any Kubernetes object.
type Object struct{ unstructured.Unstructured }

// Absent is what At returns where there is nothing.
const Absent = "(absent)"

// At returns the JSON at a pointer.
func (o *Object) At(pointer string) string {
	parsed, err := jsonpointer.New(pointer)
	if err != nil {
		panic(err)
	}
	value, _, err := parsed.Get(o.Object)
	if err != nil {
		return Absent
	}
	return JSON(value)
}

// JSON encodes a value.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// ToJSON converts YAML.
func ToJSON(t T, text string) []byte {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, text)
	return converted
}

// A Namespace acts, as an admin, on the objects in one.
type Namespace struct {
	T       T
	Cluster *Cluster
	Name    string
}

func (n *Namespace) object(kind schema.GroupVersionKind, name string) *Object {
	o := &Object{}
	o.SetGroupVersionKind(kind)
	o.SetNamespace(n.Name)
	o.SetName(name)
	return o
}

// Create creates an object from YAML.
func (n *Namespace) Create(text string) {
	n.T.Helper()
	require.NoError(n.T, n.TryCreate(text))
}

// TryCreate is Create that returns its error.
func (n *Namespace) TryCreate(text string) error {
	var o unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		return err
	}
	o.SetNamespace(n.Name)
	return n.Cluster.Client.Create(n.T.Context(), &o, client.FieldOwner("admin"))
}

// TryGet reads an object.
func (n *Namespace) TryGet(kind schema.GroupVersionKind, name string) (*Object, error) {
	o := n.object(kind, name)
	return o, n.Cluster.Client.Get(n.T.Context(), client.ObjectKeyFromObject(o), &o.Unstructured)
}

// Get reads an object that must exist.
func (n *Namespace) Get(kind schema.GroupVersionKind, name string) *Object {
	n.T.Helper()
	o, err := n.TryGet(kind, name)
	require.NoError(n.T, err)
	return o
}

// List reads all objects of a kind, by name.
func (n *Namespace) List(kind schema.GroupVersionKind) []*Object {
	n.T.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	require.NoError(n.T, n.Cluster.Client.List(n.T.Context(), &list, client.InNamespace(n.Name)))
	objects := make([]*Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = &Object{item}
	}
	return objects
}

// Patch changes an object as a field manager. In YAML, a list is a JSON patch and a map a merge patch.
func (n *Namespace) Patch(kind schema.GroupVersionKind, name, manager, patch string) {
	n.T.Helper()
	require.NoError(n.T, n.TryPatch(kind, name, manager, patch))
}

// TryPatch is Patch that returns its error.
func (n *Namespace) TryPatch(kind schema.GroupVersionKind, name, manager, patch string) (err error) {
	data, patchType := []byte(patch), types.MergePatchType
	if !json.Valid(data) {
		if data, err = yaml.YAMLToJSON(data); err != nil {
			return err
		}
	}
	if data[0] == '[' {
		patchType = types.JSONPatchType
	}
	return n.Cluster.Client.Patch(n.T.Context(), &n.object(kind, name).Unstructured, client.RawPatch(patchType, data), client.FieldOwner(manager))
}

// Delete deletes an object.
func (n *Namespace) Delete(kind schema.GroupVersionKind, name string) {
	n.T.Helper()
	require.NoError(n.T, n.Cluster.Client.Delete(n.T.Context(), &n.object(kind, name).Unstructured))
}

// Check compares parts of an object with values in YAML, or with Absent. They alternate with their pointers.
func (n *Namespace) Check(kind schema.GroupVersionKind, name string, expected ...string) error {
	o, err := n.TryGet(kind, name)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(expected, 2) {
		want := pair[1]
		if want != Absent {
			want = string(ToJSON(n.T, want))
		}
		if got := o.At(pair[0]); got != want {
			err = errors.Join(err, fmt.Errorf("%s %s: %s is %s, want %s", kind.Kind, name, pair[0], got, want))
		}
	}
	return err
}

// Await waits until an Application exists and passes Check.
func (n *Namespace) Await(application string, expected ...string) {
	n.T.Helper()
	Eventually(n.T, Patience, func() error { return n.Check(Application, application, expected...) })
}

// KeyPrefix starts our keys in the ConfigMap.
const KeyPrefix = "applicationsetcontroller.ignoreApplicationDifferences."

// SetParams replaces the data of argocd-cmd-params-cm. The keys are given without their prefix.
func (n *Namespace) SetParams(params map[string]string) {
	n.T.Helper()
	data := map[string]string{}
	for key, value := range params {
		data[KeyPrefix+key] = value
	}
	n.Patch(ConfigMap, "argocd-cmd-params-cm", "admin", `[{"op":"add","path":"/data","value":`+JSON(data)+`}]`)
}

// Refresh has a running controller make a whole pass over an ApplicationSet, and waits for it.
func (n *Namespace) Refresh(set string) {
	n.T.Helper()
	n.RequestRefresh(set)
	Eventually(n.T, Patience, func() error {
		return n.Check(ApplicationSet, set, "/metadata/annotations/argocd.argoproj.io~1application-set-refresh", Absent)
	})
}

// RequestRefresh asks for a pass, as the webhook does.
func (n *Namespace) RequestRefresh(set string) {
	n.T.Helper()
	n.Patch(ApplicationSet, set, "webhook", `metadata: {annotations: {argocd.argoproj.io/application-set-refresh: "true"}}`)
}

// Events returns a line for each event in the namespace: type, reason, object and message.
func (n *Namespace) Events() string {
	n.T.Helper()
	var lines []string
	for _, event := range n.List(Event) {
		var fields []string
		for _, pointer := range []string{"/type", "/reason", "/involvedObject/name", "/message"} {
			var text string
			_ = json.Unmarshal([]byte(event.At(pointer)), &text) // one that is absent stays empty
			fields = append(fields, text)
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return strings.Join(lines, "\n")
}

// ControllerUser is who controllers run as.
func (n *Namespace) ControllerUser() string {
	return "system:serviceaccount:" + n.Name + ":argocd-applicationset-controller"
}

// Grant binds a user to a Role in the namespace, or to a ClusterRole everywhere.
func (n *Namespace) Grant(kind, role, user string) {
	n.T.Helper()
	n.Create(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sBinding, metadata: {generateName: grant-},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %s}, subjects: [{kind: User, name: %s}]}`, kind, role, strconv.Quote(user)))
}
