package envconfig

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

func readList(text string, kind listKind) ([]string, error) {
	var r reader
	items := r.list(r.clean(text), kind)
	return items, r.faults.Err()
}

func TestListsAsTyped(t *testing.T) {
	const tricky = `.a[] | select(.b == "x, #y: z" or .c["d", "e"])`
	for _, c := range []struct {
		kind  listKind
		want  []string
		forms []string
	}{
		{pointerList, []string{"/a", "/b/*"}, []string{
			"/a,/b/*", " /a , /b/* ,", "/a\n/b/*\n", "\uFEFF/a\r\n\r\n/b/*\r\n", "/a\r/b/*", "# one, two\n/a # it's kept\n/b/*", "/a /b/*", "/a,\u00a0/b/*",
			`["/a", "/b/*"]`, "[/a, /b/*]", "[/a /b/*]", "[\n /a,\n /b/*,\n] # end", "- /a\n- /b/*", "# c\n---\n  - '/a'\n  -\n  - \"/b/*\" # c\n",
			`"/a,/b/*"`, `'/a, /b/*'`, `"/a", '/b/*'`, "- /a, /b/*",
		}},
		{managerList, []string{"kargo", "{a,b}-*"}, []string{"kargo,{a,b}-*", "kargo\n{a,b}-*", `[kargo, "{a,b}-*"]`, "[kargo {a,b}-*]", "- kargo\n- '{a,b}-*'"}},
		{managerList, []string{"My Tool"}, []string{`"My Tool"`, `["My Tool"]`, `- 'My Tool'`}},
		{managerList, []string{"*"}, []string{"*", "[*]", `"*"`, "- '*'"}},
		{jqList, []string{tricky, ".f"}, []string{
			tricky + ",.f", tricky + "\n# \"no\n.f", "- '" + tricky + "'\n- .f", `["` + strings.ReplaceAll(tricky, `"`, `\"`) + `", ".f"]`,
			strings.Replace(tricky, " | ", "\n  | ", 1) + "\n.f", strings.Replace(tricky, " | ", " |\n  ", 1) + ",\n.f",
		}},
		{jqList, []string{`.l["a"]`, ".s[].p"}, []string{`[.l["a"], .s[].p]`, `'.l["a"]', '.s[].p'`}},
		{jqList, []string{`.l["\(.a, ")")"]`, ".b"}, []string{`.l["\(.a, ")")"],.b`}},
		{jqList, nil, []string{"", " \n", "[]", "[ ]", "# nothing", ",", `""`}},
	} {
		for _, form := range c.forms {
			got, err := readList(form, c.kind)
			require.NoError(t, err, "%q", form)
			assert.Equal(t, c.want, append([]string(nil), got...), "%q", form)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"jqPathExpressions", "[.spec.a .spec.b]", "Helm chart"},
		{"jqPathExpressions", `[.spec.sources[] .metadata.labels["a"]]`, "Helm chart"},
		{"jqPathExpressions", `- .a | select(.b == "c: d")`, "single quotes"},
		{"managedFieldsManagers", "kargo flux", "one name or several"},
		{"managedFieldManagers", "kargo", "did you mean " + KeyPrefix + "managedFieldsManagers?"},
		{"colour", "red", "use one of jsonPointers"},
		{"allowOverride", "maybe", "write true or false"},
		{"jsonPointers", strings.Repeat("/spec,", MaxBytes), "longer than the limit"},
		{"rules", "[map[jsonPointers:[/spec]]]", "Helm chart"},
		{"rules", "- jsonPointer: [/spec]", `rule #1: "jsonPointer": unknown field: did you mean jsonPointers?`},
		{"rules", "- {selectors: a=b, id: late, jsonPointers: [/spec]}", `rule late: "selectors"`},
		{"rules", "- jsonPointers: [/spec]\n  JSONPOINTERS: [/metadata]", "given twice"},
		{"rules", "- jsonPointers: [/spec]\n  selector:\n", "has no value"},
		{"rules", "- jsonPointers: [/spec]\n  name: [a, b]", "expected one string"},
		{"rules", "- jsonPointers: [/spec]\n  selector: {env: dev}", "matchLabels"},
		{"rules", "- /spec", "expected fields"},
		{"rules", "[{id: a, jsonPointers: /spec}, {id: a, jsonPointers: /spec}]", "an earlier rule has this id"},
		{"rules", "jsonPointers: /spec\n---\njsonPointers: /metadata", "second YAML document"},
		{"rules", "- name: *-prod", "not valid YAML"},
		{"rules", "&a [*a]", "aliases"},
		{"rules", strings.Repeat("[", 100_000), "not valid YAML"},
		{"rules", strings.Repeat("- jsonPointers: /spec\n", globalignore.MaxRules+1), "past the limit"},
	} {
		_, faults := Compile(FromConfigMap(map[string]string{KeyPrefix + c.key: c.value}))
		assert.ErrorContains(t, faults.Err(), c.want, "%.80s", c.value)
	}
}

func TestKeys(t *testing.T) {
	others := map[string]string{
		"applicationsetcontroller.policy": "sync", "controller.ignore.normalizer.jq.timeout": "1s", "application.namespaces": "a",
		"applicationsetcontroller.enable.policy.override": "true",
	}
	assert.Equal(t, Config{}, FromConfigMap(others))
	for _, key := range []string{
		"applicationsetcontroller.ignoreApplicationDifference.jsonPointers", "applicationset.ignoreApplicationDifferences.jsonPointers",
		"applicationsetcontroller.ignoreDifferences.jsonPointers", "applicationsetcontroller.ignoreAplicationDifferences.jsonPointers",
	} {
		assert.ErrorContains(t, FromConfigMap(map[string]string{key: "/spec"}).Faults.Err(), "did you mean "+KeyPrefix+"jsonPointers?", key)
	}
	config := FromConfigMap(map[string]string{strings.ToLower(KeyPrefix + "allowOverride"): " False\n", strings.ToLower(KeyPrefix + "jsonPointers"): "/spec"})
	assert.True(t, config.ForbidOverride)
	assert.Equal(t, []string{"/spec"}, config.Specs[0].JSONPointers)
}

func TestRulesInEveryForm(t *testing.T) {
	want := globalignore.Spec{
		ID: "a", Name: "shop-*", ApplicationSet: "team/*", Project: "p", Selector: "env notin (prod),tier=web", Enforced: true,
		JSONPointers: []string{"/spec/info", "/metadata"}, OnlyWhenSetBy: []string{"ui"}, Except: []string{"/metadata/labels"},
	}
	const rest = `name: shop-*, applicationSet: team/*, project: p, onlyWhenSetBy: ui, except: [/metadata/labels]`
	for _, form := range []string{
		`[{id: a, ` + rest + `, enforced: true, selector: "env notin (prod),tier=web", jsonPointers: [/spec/info, /metadata]}]`,
		"\uFEFF---\r\n{ID: a, " + rest + `, Enforced: "yes", JsonPointers: "/spec/info, /metadata", jqPathExpressions: [],` + "\r\n" +
			`selector: {matchlabels: {tier: web}, matchExpressions: [{key: env, operator: notin, values: [prod]}]}}`,
	} {
		specs, faults := parseRules("", form)
		require.Empty(t, faults)
		specs[0].Line = 0
		assert.Equal(t, []globalignore.Spec{want}, specs)
	}
}

func TestAFlagReplacesItsVariable(t *testing.T) {
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := BindFlags(fs)
	require.NoError(t, fs.Parse([]string{"--ignore-json-pointers=/a", "--ignore-json-pointers", "/b", "--ignore-managed-fields-managers="}))
	config := flags.Read([]string{
		variablePrefix + "IGNORE_JSON_POINTERS=/c", variablePrefix + "IGNORE_MANAGED_FIELDS_MANAGERS=m",
		variablePrefix + "IGNORE_JQ_PATH_EXPRESSIONS=.d", variablePrefix + "IGNORE_ALLOW_OVERRIDE=false", variablePrefix + "IGNORE_RULE=x",
	})
	var items []string
	for _, spec := range config.Specs {
		items = append(append(append(items, spec.JSONPointers...), spec.JQPathExpressions...), spec.ManagedFieldsManagers...)
	}
	assert.Equal(t, []string{"/a", "/b", ".d"}, items)
	assert.ErrorContains(t, config.Faults.Err(), "did you mean "+variablePrefix+"IGNORE_RULES?")
	policy, _ := Compile(config, FromConfigMap(map[string]string{KeyPrefix + "allowOverride": "true"}))
	assert.True(t, policy.ForbidOverride)
}

func TestAnnotations(t *testing.T) {
	overrides := FromAnnotations(map[string]string{ExceptAnnotation: "/a, /b", RulesAnnotation: "managedFieldsManagers: kargo", "other": "["})
	assert.Empty(t, overrides.Faults)
	assert.Equal(t, []string{"/a", "/b"}, overrides.Except)
	assert.Equal(t, []string{"kargo"}, overrides.Specs[0].ManagedFieldsManagers)
	assert.ErrorContains(t, FromAnnotations(map[string]string{"appset-ext/ignore-rule": ""}).Faults.Err(), "did you mean "+RulesAnnotation)
	assert.ErrorContains(t, FromAnnotations(map[string]string{RulesAnnotation: "{enforced: true, jsonPointers: /spec}"}).Faults.Err(), "only a global rule")
}

func FuzzList(f *testing.F) {
	for _, seed := range []string{"/a,/b", "[a b]", "- 'a'\n- b", `.a["b,c"] # d`, `["\(`, "'\"a,b\"'", "- id: a\n  jsonPointers: &x [/spec]\n  except: *x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range settings {
			_, _ = Compile(FromConfigMap(map[string]string{KeyPrefix + s.key: text}))
		}
		// What was read reads the same from a JSON list, which is the form that has no ambiguity.
		items, err := readList(text, jqList)
		all := strings.Join(items, "")
		if err != nil || !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool { return r > '~' }) {
			return
		}
		list, _ := json.Marshal(append([]string{}, items...))
		again, err := readList(string(list), jqList)
		require.NoError(t, err)
		require.Equal(t, append([]string{}, items...), append([]string{}, again...))
	})
}
