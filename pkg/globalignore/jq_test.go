package globalignore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func document() map[string]any {
	type object = map[string]any
	return object{
		"metadata": object{"name": "shop", "labels": object{"a": "1", "b": "hunter2"}},
		"spec": object{"revisionHistoryLimit": 5, "sources": []any{
			object{"ref": "values"},
			object{"chart": "shop", "helm": object{"parameters": []any{object{"value": "x"}, object{"name": "image.tag"}}}},
			object{"chart": "cart"},
		}},
		"status": object{"health": object{"status": "Healthy"}},
	}
}

func selectIn(t *testing.T, expression string) (string, error) {
	t.Helper()
	selector, fault := compileJQ(expression)
	require.NotNil(t, selector, "%s: %v", expression, fault)
	paths, err := selector.SelectIn(t.Context(), document())
	return pointersOf(paths), err
}

func TestJQSelects(t *testing.T) {
	t.Setenv("SECRET", "x")
	for expression, want := range map[string]string{
		`.metadata.labels[some-company/some-label]`:                                "/metadata/labels/some-company~1some-label",
		`.metadata.annotations.[ a.io/b, 'c' ]`:                                    "/metadata/annotations/a.io~1b /metadata/annotations/c",
		`select("labels[x]" | length == 9).spec.project`:                           "/spec/project",
		`.spec.sources[].helm.parameters[] | select(.name | startswith("image"))`:  "/spec/sources/1/helm/parameters/1",
		`.spec.sources[-1].chart`:                                                  "/spec/sources/2/chart",
		`.spec.sources[1:][].chart`:                                                "/spec/sources/1/chart /spec/sources/2/chart",
		`.spec.sources[:2]`:                                                        "/spec/sources/0:2",
		`select(.spec.revisionHistoryLimit * 2 + 1 == 11) | .spec.info`:            "/spec/info",
		`select(.status.health.status == "Healthy") | .spec.info`:                  "/spec/info",
		`select("\(.metadata.name)-x" | test("^shop")) | .spec.info`:               "/spec/info",
		`select(.metadata.name | gsub("o"; "0") | IN("sh0p")) | .spec.info`:        "/spec/info",
		`.metadata.labels | .[keys[] | select(. < "b")]`:                           "/metadata/labels/a",
		`def named: select(.chart == "cart"); .spec.sources[] | named`:             "/spec/sources/2",
		`.. | select(.ref? == "values")`:                                           "/spec/sources/0",
		`select((.a = 1 | pick(.a) | .a) == 1 and ("ab" * 2) == "abab") | .spec`:   "/spec",
		`.metadata.name as $n | .spec.sources[] | select(.chart // "" | test($n))`: "/spec/sources/1",
		`.spec.sources[range(1; 1e4) | 1:]`:                                        "/spec/sources/1:3",
		`select(env.SECRET or $ENV.SECRET or input) | .spec`:                       "",
		".spec.info # why (not":                                                    "/spec/info",
	} {
		got, err := selectIn(t, expression)
		require.NoError(t, err, expression)
		assert.Equal(t, want, got, expression)
	}
}

func TestRunErrorsQuoteNoValues(t *testing.T) {
	_, err := selectIn(t, ".metadata.labels.b | tonumber")
	run, ok := errors.AsType[*RunError](err)
	require.True(t, ok)
	assert.False(t, run.OverLimit)
	assert.Contains(t, run.Cause.Error(), "hunter2")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestRunsAreBounded(t *testing.T) {
	const big = `(reduce range(17) as $i ("xx"; . + .)) as $s | `
	for _, expression := range []string{
		`def f: f; f`, `def f: [f]; f`, `def f: ., f; f`, `repeat(.)`, `select([range(1e18)])`, `select(try last(range(1e18)) catch true)`,
		`select(reduce range(99) as $i ("x"; . + .))`, `select(reduce range(99) as $i ("x"; "\(.)\(.)"))`,
		`select(reduce range(99) as $i (1; [., .]) | tojson)`, `select(reduce range(99) as $i (1; {a: ., b: .}) | . == .)`,
		`select(reduce range(99) as $i ("\""; tojson))`, `select(reduce range(99) as $i ("\""; @json))`,
		big + `select(add(range(1e5) | $s))`, big + `select($s | gsub("x"; $s))`, big + `select($s | [match(""; "g")])`,
		big + `select([range(6e4)] | walk(if type == "number" then $s else tojson end))`,
		`.spec | select(reduce range(19) as $i ("a"; . + .) | index(.[:length / 2] + "b"))`,
		`.spec | select(reduce range(19) as $i ("9"; . + .) | fromjson as $n | [range(8000) | $n] | tojson)`,
		`.spec | .["x" * 2000000000]`, `.spec | .["x" * 5000000]`, strings.Repeat("(., .) | ", 40) + ".",
	} {
		t.Run(expression[:min(len(expression), 60)], func(t *testing.T) {
			t.Parallel()
			_, err := selectIn(t, expression)
			run, ok := errors.AsType[*RunError](err)
			assert.True(t, ok && run.OverLimit, "%v", err)

			got, err := selectIn(t, `select(1 + 1 == 2) | .spec`)
			assert.NoError(t, err, "the next run")
			assert.Equal(t, "/spec", got)
		})
	}
}

func TestWhatPeopleWriteRunsInProcess(t *testing.T) {
	for expression, want := range map[string]bool{
		`.spec.sources[] | select(.chart == "shop") | .helm.parameters[] | select(.name == "image.tag") | .value`: true,
		`.metadata.finalizers[]? | select(startswith("example.com/") or test("^a.*b$"))`:                          true,
		`select(any(.status.resources[]; .name | IN("a", "b")) | not) | .spec.source // .spec.sources[-1]`:        true,
		`select(.status.summary.images | length > 5) | .. | select(type == "string" and contains("x"))`:           true,
		`select(.spec.project + "x")`: false, `select([.spec])`: false, `select("\(.spec)")`: false, `def f: .; f`: false,
		`. as $a | .spec`: false, `select(.a | test("(a{999}){999}"))`: false, `select(contains(.spec))`: false, `select(tojson)`: false,
	} {
		selector, fault := compileJQ(expression)
		require.Nil(t, fault, expression)
		assert.Equal(t, want, selector.program.InProcess(), expression)
	}
}

func TestTheCacheIsBoundedByMemory(t *testing.T) {
	cache := newJQCache(1 << 20)
	for i := range 100 {
		cache.add(jqKey{text: strings.Repeat("x", 4000+i)}, jqResult{})
	}
	assert.Equal(t, 3, cache.entries.Len())
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	selector, _ := compileJQ("repeat(.)")
	_, err := selector.Select(ctx, document(), document())
	assert.ErrorIs(t, err, context.Canceled)
}

func TestWhatAnExpressionNeeds(t *testing.T) {
	for expression, want := range map[string]string{
		`.spec.sources[].targetRevision`:                     "nothing",
		`.spec.source | (.path, .chart)`:                     "nothing",
		`.spec.sources[] | select(.ref == "a")`:              "the parts",
		`select(.metadata.labels.env == "a").spec.info`:      "the parts",
		`select(.metadata.name | test("a")) | .spec.info`:    "the parts",
		`select(.status.health) | .spec.info`:                "everything",
		`select(.metadata.generation > 1) | .spec.info`:      "everything",
		`select(.spec.info) | select(.status) | .spec.info`:  "everything",
		`(select(.spec.info) | .) | select(.status) | .spec`: "everything",
		`. as $all | .spec | select($all.status)`:            "everything",
		`.metadata.labels[.status.sync.status]`:              "everything",
		`select(tojson | contains("Healthy")) | .spec.info`:  "everything",
		`select("\(.status)" == "a") | .spec.info`:           "everything",
	} {
		selector, fault := compileJQ(expression)
		require.Nil(t, fault, expression)
		got := map[[2]bool]string{{true, false}: "nothing", {false, false}: "the parts", {false, true}: "everything"}
		assert.Equal(t, want, got[[2]bool{selector.Static(), selector.ReadsAll()}], expression)
	}
}

// FuzzJQ checks that where it runs changes no result: where plain gojq finds paths within the
// limits, a stock rule finds the same, and without the rest of the document if it claims not to read it.
func FuzzJQ(f *testing.F) {
	for _, seed := range []string{
		`.spec.sources[] | select(.chart + "x" == "shopx")`, `.metadata.labels[a/b]`, `..|select(type=="number")`, `.spec.sources[1:]`,
		`select([.spec.sources[].chart] | join(",") | length > 3).spec`, `.spec as {sources: [$a]} | .metadata.labels["\($a.ref)"]`,
		`if .status then .spec else .metadata end`, `first(.spec.sources[] | .chart // empty)`, `def f(g): g; f(.spec) | .info`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if len(expression) > MaxLength {
			return
		}
		if selector, _ := (jqKey{text: expression}).compile(); selector != nil {
			input := document()
			_, _ = selector.Select(t.Context(), input, input)
			require.Equal(t, document(), input)
		}
		selector, _ := jqKey{text: expression, stock: true}.compile()
		if selector == nil || selector.Static() || strings.Contains(expression, "input") || strings.Contains(expression, "now") {
			return
		}
		input := document()
		if !selector.ReadsAll() {
			delete(input, "status")
		}
		got, err := selector.SelectIn(t.Context(), input)
		if err != nil {
			return
		}
		query, err := gojq.Parse(expression)
		require.NoError(t, err)
		var want []Path
		for results := (&gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "path", Args: []*gojq.Query{query}}}}).Run(document()); ; {
			result, ok := results.Next()
			if !ok {
				break
			}
			require.IsType(t, []any{}, result)
			want = appendPath(want, result.([]any), document(), bothSides)
		}
		require.Equal(t, distinct(want), distinct(got))
		for _, path := range got {
			if selector.InProcess() && exists(document(), path) {
				require.True(t, slices.ContainsFunc(selector.Reach(), func(reach Path) bool { return reach.Covers(path) }), "%s is out of reach", path)
			}
		}
	})
}

func exists(value any, path Path) bool {
	for _, step := range path {
		object, _ := value.(map[string]any)
		if list, ok := value.([]any); ok {
			value = list[step.index]
		} else {
			value = object[step.key]
		}
	}
	return value != nil
}

func distinct(paths []Path) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(pointersOf(paths))))
}
