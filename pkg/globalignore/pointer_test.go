package globalignore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pointersOf(paths []Path) string {
	var all []string
	for _, path := range paths {
		all = append(all, path.String())
	}
	return strings.Join(all, " ")
}

func TestPointersAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"/spec/syncPolicy":                               "/spec/syncPolicy",
		"spec/SYNCPOLICY/":                               "/spec/syncPolicy",
		"/metadata/labels/example.com/Team":              "/metadata/labels/example.com~1Team",
		"/metadata/labels/example.com~1team":             "/metadata/labels/example.com~1team",
		"/metadata/annotations/example.com/*":            "/metadata/annotations/example.com~1*",
		"/spec/source/kustomize/commonLabels/a.io/b":     "/spec/source/kustomize/commonLabels/a.io~1b",
		"/spec/sources/*/helm/valuesObject/Image/a~0b/0": "/spec/sources/*/helm/valuesObject/Image/a~0b/0",
		"/spec/source/plugin/parameters/0/map/a/b":       "/spec/source/plugin/parameters/0/map/a~1b",
		"/spec/*/targetRevision":                         "/spec/source/targetRevision",
		"/metadata/*/example.com/team":                   "/metadata/annotations/example.com~1team /metadata/labels/example.com~1team",
	} {
		paths, faults := CompilePointers("test", []string{typed})
		assert.Empty(t, faults, typed)
		assert.Equal(t, want, pointersOf(paths), typed)
	}
}

func TestFaultsGiveTheFix(t *testing.T) {
	pointer := func(text string) Spec { return Spec{JSONPointers: []string{text}} }
	jq := func(text string) Spec { return Spec{JQPathExpressions: []string{text}} }
	managers := []string{"kargo"}
	for want, spec := range map[string]Spec{
		"did you mean targetRevision?":                           pointer("/spec/source/targetRevison"),
		"/spec/source/targetRevision or /spec/sourceHydrator":    pointer("targetRevision"),
		"for the resources that it deploys":                      pointer("caBundle"),
		"/spec/sources is a list":                                pointer("/spec/sources/targetRevision"),
		"/spec/project is a plain value":                         pointer("/spec/project/name"),
		"drop spec and template":                                 pointer("/spec/template/spec/syncPolicy"),
		"this is not a pointer":                                  pointer(".spec.syncPolicy"),
		"names no field":                                         pointer("/"),
		"an index is not negative":                               pointer("/spec/sources/-1"),
		`can have the key "a;/metadata/labels/b"`:                pointer("/metadata/labels/a;/metadata/labels/b"),
		"* stands for exactly one level":                         pointer("/spec/*/targetRevison"),
		"longer than the limit of 4096":                          pointer("/" + strings.Repeat("a", MaxLength)),
		"did you mean syncPolicy?":                               jq(".spec.syncpolicy"),
		`no field "targetRevison" in /spec/sources/*`:            jq(`.spec.sources[] | select(.ref == "a").targetRevison`),
		`write the key as labels["app.kubernetes.io/name"]`:      jq(".metadata.labels.app.kubernetes.io/name"),
		"write a key with dots in brackets":                      jq(".metadata.labels.example.com"),
		"only a pointer can have a glob":                         jq(`.metadata.labels["example.*"]`),
		"this is a pointer":                                      jq("/spec/syncPolicy"),
		"write [] for every element":                             jq(".spec.sources[*].path"),
		"plain double quotes":                                    jq(".spec.sources[] | select(.ref == 'a')"),
		"to compare, write ==":                                   jq(`.spec.sources[] | select(.ref = "a")`),
		"put a comma before the next one":                        jq(".spec.source.path .spec.source.chart"),
		"not valid jq":                                           jq(".spec) | del(.metadata"),
		"nested deeper than the limit":                           jq(strings.Repeat("(", 33) + ".spec" + strings.Repeat(")", 33)),
		"selects nothing":                                        {Name: "shop"},
		"no name can match this":                                 {Name: "shop,cart", ManagedFieldsManagers: managers},
		"not a glob":                                             {Project: "[a", ManagedFieldsManagers: managers},
		"not a label selector":                                   {Selector: "env notin prod", ManagedFieldsManagers: managers},
		"this is a path, not a manager's name":                   {ManagedFieldsManagers: []string{"/spec"}},
		"separate names with commas":                             {ManagedFieldsManagers: []string{"a;b"}},
		fmt.Sprintf("past the limit of %d rules with", MaxRules): {ManagedFieldsManagers: make([]string, MaxItems+1)},
	} {
		_, faults := Compile([]Spec{spec})
		assert.ErrorContains(t, faults.Err(), want)
	}
}

func TestAllFaultsAreReportedWithTheirPlace(t *testing.T) {
	_, faults := Compile([]Spec{
		{ID: "one", Source: "flag --ignore-rules", Line: 3, JSONPointers: []string{"/spec/sorce", "/status", "/spec/\x1b[2J"}},
	})
	require.Len(t, faults, 3)
	assert.Equal(t, `flag --ignore-rules: rule one: "/spec/sorce": an Application has no field "sorce" in /spec: did you mean source?`, faults[0].String())
	assert.Equal(t, 3, faults[0].Line)
	assert.Equal(t, faults[1:2], faults.Warnings())
	assert.NotContains(t, faults.Error(), "\x1b")
}

func TestStockRulesForgiveNothing(t *testing.T) {
	for typed, fix := range map[string]string{
		"spec/syncPolicy":                   "write /spec/syncPolicy",
		"/spec/syncpolicy":                  "write /spec/syncPolicy",
		"/metadata/labels/example.com/team": "write /metadata/labels/example.com~1team",
		"/metadata/labels/*":                "appset-ext/ignore-rules",
		"/spec/sources/*/targetRevision":    "appset-ext/ignore-rules",
	} {
		rules, faults := CompileStock("test", v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: []string{typed}}})
		require.NoError(t, faults.Err())
		assert.Empty(t, rules[0].Selectors, typed)
		assert.Contains(t, faults.Error(), fix)
	}
	_, faults := CompileStock("test", v1alpha1.ApplicationSetIgnoreDifferences{{JQPathExpressions: []string{".metadata.labels[a/b]"}}})
	assert.ErrorContains(t, faults.Err(), "quote the key")
}

func TestScope(t *testing.T) {
	app := &v1alpha1.Application{Name: "shop-eu", Labels: map[string]string{"env": "dev"}}
	for _, c := range []struct {
		spec      Spec
		namespace string
		want      bool
	}{
		{Spec{Name: "shop-*", Project: "default", Selector: "env notin (prod)"}, "argocd", true},
		{Spec{Name: "{cart,shop}-eu"}, "argocd", true},
		{Spec{Name: "shop"}, "argocd", false},
		{Spec{Project: "other"}, "argocd", false},
		{Spec{Selector: "tier"}, "argocd", false},
		{Spec{ApplicationSet: "sh*"}, "argocd", true},
		{Spec{ApplicationSet: "*"}, "team-a", false},
		{Spec{ApplicationSet: "team-a/*"}, "team-a", true},
		{Spec{ApplicationSet: "team-a/*"}, "team-ab", false},
	} {
		c.spec.ManagedFieldsManagers = []string{"*"}
		rules, faults := Compile([]Spec{c.spec})
		require.Empty(t, faults)
		set := &v1alpha1.ApplicationSet{Name: "shop", Namespace: c.namespace}
		assert.Equal(t, c.want, rules[0].AppliesToSet(set, "argocd") && rules[0].AppliesTo(app), "%+v", c)
		assert.True(t, rules[0].Managers.Match("operator/part"))
		assert.False(t, rules[0].Managers.Match(OwnManager))
	}
}

// A glob that backtracks without end would show as a test that never does.
func TestGlobsDoNotBacktrackForever(t *testing.T) {
	for _, pattern := range []string{strings.Repeat("*a", 200) + "[b]*", strings.Repeat("{*a,a*,*,?a,a?,**}", 4) + strings.Repeat("*a", 50) + "[b]*"} {
		rules, faults := Compile([]Spec{{ManagedFieldsManagers: []string{pattern}}})
		require.Empty(t, faults)
		assert.False(t, rules[0].Managers.Match(strings.Repeat("a", 253)))
	}
}

func FuzzPointer(f *testing.F) {
	for _, seed := range []string{"/spec/sources/*/helm", "metadata/labels/a.b/c*", "/spec/source/helm/valuesObject/~0~1//", "/*/*/*/0", "/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		_, _ = CompileStock("fuzz", v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: []string{typed}}})
		paths, faults := CompilePointers("fuzz", []string{typed})
		require.Equal(t, faults.Err() == nil, len(paths) > 0)
		for _, path := range paths {
			if written := path.String(); len(written) <= MaxLength && !strings.HasSuffix(written, "/") {
				again, faults := CompilePointers("fuzz", []string{written})
				require.NoError(t, faults.Err())
				require.Equal(t, written, pointersOf(again))
			}
		}
	})
}
