package live

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

func TestEveryFieldOfTheApplicationCRDIsDecoded(t *testing.T) {
	filled := lab.Filled(t, "application", "text")
	app, err := decode([]byte(lab.JSON(filled.Object)))
	require.NoError(t, err)
	require.NoError(t, app.Unreadable)
	assert.JSONEq(t, filled.At("/spec"), lab.JSON(app.Spec))
	assert.JSONEq(t, filled.At("/operation"), lab.JSON(app.Operation))
}

func TestNoFieldOfTheApplicationSetCRDIsUnknown(t *testing.T) {
	sets := NewSets(nil, "")
	set, err := sets.decode([]byte(lab.JSON(lab.Filled(t, "applicationset", "text").Object)))
	require.NoError(t, err)
	assert.Zero(t, sets.Gap(set))
}

func TestWhatCannotBeDecodedKeepsItsName(t *testing.T) {
	for _, rest := range []string{`"spec": {"source": {"kustomize": {"replicas": [{"count": 99999999999}]}}}`, `"status": {"reconciledAt": "noon"}`} {
		app, err := decode([]byte(`{` + rest + `, "metadata": {"name": "odd"}}`))
		require.NoError(t, err)
		assert.Equal(t, "odd", app.Name)
		assert.ErrorContains(t, app.Unreadable, `"odd"`)
	}

	sets := NewSets(nil, "")
	set, err := sets.decode([]byte(`{"spec": {"strategy": {"rollingSync": {"steps": [{"maxUpdate": 99999999999}]}}}, "metadata": {"name": "odd"}}`))
	require.NoError(t, err)
	assert.Equal(t, "odd", set.Name)
	assert.Error(t, sets.Gap(set).Unreadable)
}

func TestAPatchStaysBelowTheLimitOnOperations(t *testing.T) {
	from, to := &v1alpha1.Application{Labels: map[string]string{}}, &v1alpha1.Application{Labels: map[string]string{}}
	for i := range 10001 {
		key := "k" + lab.JSON(i)
		from.Labels[key], to.Labels[key] = "1", "2"
	}
	patch, err := Changes(from, to)
	require.NoError(t, err)
	require.Len(t, patch, 1)
	assert.Equal(t, Operation{"add", "/metadata/labels", json.RawMessage(lab.JSON(to.Labels))}, patch[0])
	assert.Equal(t, 10001, strings.Count(string(patch[0].Value), `"2"`))
}

func TestTheWholeTextComesBackWithOrWithoutADictionary(t *testing.T) {
	store := NewStore(nil, "", false)
	texts := []string{
		`{"metadata": {"name": "never-synced"}}`, lab.JSON(lab.Filled(t, "application", strings.Repeat("long", 100)).Object),
		lab.JSON(lab.Filled(t, "application", "other").Object), `{"metadata": {"name": "last"}}`,
	}
	var apps []*Application
	for _, text := range texts {
		app, err := store.decode([]byte(text))
		require.NoError(t, err)
		apps = append(apps, app)
	}
	require.NotNil(t, apps[3].packed.dictionary)
	for i, app := range apps {
		text, err := app.JSON()
		require.NoError(t, err)
		assert.Equal(t, texts[i], string(text))
	}
}

func TestASetsSpecIsDecodedAgainOnlyWhenItHasChanged(t *testing.T) {
	sets := NewSets(nil, "")
	known := &v1alpha1.ApplicationSet{Name: "shop", UID: "a", Generation: 1, Spec: v1alpha1.ApplicationSetSpec{GoTemplateOptions: []string{"known"}}}
	require.NoError(t, sets.NewInformer(0, nil).GetStore().Add(known))
	for version, want := range map[string]string{`"uid": "a", "generation": 1`: "known", `"uid": "a", "generation": 2`: "new", `"uid": "b", "generation": 1`: "new"} {
		set, err := sets.decode([]byte(`{"metadata": {"name": "shop", ` + version + `}, "spec": {"goTemplateOptions": ["new"]}, "status": {"resourcesCount": 3}}`))
		require.NoError(t, err)
		assert.Equal(t, []string{want}, set.Spec.GoTemplateOptions, version)
		assert.EqualValues(t, 3, set.Status.ResourcesCount)
	}
}
