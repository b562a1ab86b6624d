package render

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"k8s.io/utils/lru"
)

// A syntax is how a set's strings are to be read.
type syntax struct {
	goTemplate bool
	options    []string
	known      bool // text/template takes all the options
}

func newSyntax(goTemplate bool, options []string) syntax {
	unknown := func(option string) bool {
		return !slices.Contains([]string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}, option)
	}
	return syntax{goTemplate, options, !goTemplate || !slices.ContainsFunc(options, unknown)}
}

func isVariable(text string) bool { return strings.Contains(text, "{{") }

// A textFunc renders one string.
type textFunc func(params map[string]any) (string, error)

func (s syntax) compile(text string) textFunc {
	if !isVariable(text) {
		return func(map[string]any) (string, error) { return text, nil }
	}
	slow := func(params map[string]any) (string, error) {
		return stock.Replace(text, params, s.goTemplate, s.options)
	}
	if !s.goTemplate {
		return slow
	}
	parsed := s.parse(text)
	if parsed == nil {
		return slow
	}
	return func(params map[string]any) (string, error) {
		var out strings.Builder
		if parsed.Execute(&out, params) != nil {
			return slow(params)
		}
		return out.String(), nil
	}
}

// parsedTemplates outlives a pass, as sets often share strings and rarely change them.
var parsedTemplates = lru.New(4096)

const longestCached = 2048 // so that the cache stays small

var word = regexp.MustCompile(`\w+`)

// parse returns nil for a string that does not parse with the functions that we can run.
func (s syntax) parse(text string) *template.Template {
	key := [2]string{text, strings.Join(s.options, ",")}
	if cached, ok := parsedTemplates.Get(key); ok {
		return cached.(*template.Template)
	}
	used := template.FuncMap{}
	for _, name := range word.FindAllString(text, -1) {
		if f, ok := functions()[name]; ok {
			used[name] = f
		}
	}
	// A template can call itself by name, so the name is the one that Argo CD gives it.
	parsed, _ := template.New("base").Funcs(used).Option(s.options...).Parse(text)
	if len(text) <= longestCached {
		parsedTemplates.Add(key, parsed)
	}
	return parsed
}

// functions are those of Argo CD's that can be called from outside it, and can be run again after
// a failure: that leaves out the ones that change their arguments.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.GenericFuncMap()
	for _, name := range []string{
		"env", "expandenv", "getHostByName", // Argo CD has none of these
		"toYaml", "fromYaml", "fromYamlArray", "tpl",
		"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite", "sortAlpha",
	} {
		delete(all, name)
	}
	var slugSettings sync.Mutex // they are global variables
	all["normalize"] = utils.SanitizeName
	all["slugify"] = func(args ...any) string {
		slugSettings.Lock()
		defer slugSettings.Unlock()
		return utils.SlugifyName(args...)
	}
	return all
})
