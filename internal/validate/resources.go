package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// checkIgnoreDifferences checks an Application's rules about the resources that it deploys, for the
// mistakes that make one silently match nothing.
func (r *Report) checkIgnoreDifferences(file, source string, list manifest.Node) {
	for i, entry := range r.list(file, source, list) {
		place := globalignore.Fault{Source: source, Rule: fmt.Sprintf("#%d", i+1)}
		report := func(node manifest.Node, text, problem, fix string) {
			if problem != "" && !strings.Contains(text, "{{") {
				place.Text, place.Problem, place.Fix = text, problem, fix
				r.add(file, node.LineOf(text, 0), place)
			}
		}
		clean := r.checkFields(file, place, entry, []string{
			"group", "kind", "name", "namespace", "jsonPointers", "jqPathExpressions", "managedFieldsManagers",
		})

		group, kind := entry.Get("group").Text(), entry.Get("kind").Text()
		if !strings.Contains(group+kind, "{{") && (clean || kind != "") {
			for _, miss := range checkKind(group, kind) {
				report(entry, miss.Text, miss.Problem, miss.Fix)
			}
		}
		for _, field := range []string{"name", "namespace"} {
			if name := entry.Get(field).Text(); strings.ContainsAny(name, "*?[") {
				report(entry, name, "matches nothing, as "+field+" is exact here, not a glob", "leave "+field+" out to match all, or write a rule for each")
			}
		}
		pointers, expressions := r.texts(file, source, entry.Get("jsonPointers")), r.texts(file, source, entry.Get("jqPathExpressions"))
		for _, text := range pointers {
			problem, fix := checkResourcePointer(text)
			report(entry, text, problem, fix)
		}
		for _, text := range expressions {
			problem, fix := checkResourceJQ(text)
			report(entry, text, problem, fix)
		}
		r.texts(file, source, entry.Get("managedFieldsManagers"))
		if clean && !slices.ContainsFunc([]string{"jsonPointers", "jqPathExpressions", "managedFieldsManagers"}, func(list string) bool {
			return entry.Get(list).Text() != "" || entry.Get(list).Items() != nil
		}) {
			report(entry, "", "selects nothing", "give it jsonPointers, jqPathExpressions or managedFieldsManagers")
		}
	}
}

var unescapedKey = regexp.MustCompile(`^(.*/(?:metadata/labels|metadata/annotations|matchLabels|nodeSelector)/)([^/]+/.+)$`)

func checkResourcePointer(text string) (problem, fix string) {
	switch key := unescapedKey.FindStringSubmatch(text); {
	case !strings.HasPrefix(text, "/"):
		return "a pointer starts with /", "write /" + strings.TrimPrefix(text, ".") + " with / between fields, or move it to jqPathExpressions"
	case slices.Contains(strings.Split(text, "/"), "*"):
		return "there are no wildcards in these pointers", "use jqPathExpressions, with []? for every element"
	case key != nil:
		return "a / inside a key must be written ~1", "write " + key[1] + strings.ReplaceAll(key[2], "/", "~1")
	default:
		return "", ""
	}
}

func checkResourceJQ(text string) (problem, fix string) {
	if len(text) > globalignore.MaxLength {
		return "", "" // the limit is ours, and Argo CD's application controller runs this one
	}
	_, err := normalizers.NewIgnoreNormalizer([]v1alpha1.ResourceIgnoreDifferences{{JQPathExpressions: []string{text}}}, nil, normalizers.IgnoreNormalizerOpts{})
	if err != nil {
		return "not valid jq: " + err.Error(), `quote keys with dots, dashes or slashes, as in .metadata.annotations["example.com/team"]`
	}
	return "", ""
}
