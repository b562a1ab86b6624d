package manifest

import (
	"os"
	"path/filepath"
	"regexp"
)

// isChartTemplate reports whether a file is at any depth in the templates of a Helm chart.
func isChartTemplate(file string) bool {
	file, _ = filepath.Abs(file) // without a working directory, the file could not have been opened
	for directory := filepath.Dir(file); directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if filepath.Base(directory) == "templates" {
			if _, err := os.Stat(filepath.Join(filepath.Dir(directory), "Chart.yaml")); err == nil {
				return true
			}
		}
	}
	return false
}

var (
	// kindOfOurs leaves out mentions such as a list item's "- kind: Application", and annotations of argoproj.io.
	kindOfOurs   = regexp.MustCompile(`(?m)(^|")kind"?\s*:\s*["']?(Application|ApplicationSet|ArgoCD)\b`)
	mentionsArgo = regexp.MustCompile(`argoproj\.io/v`)
	keyOfOurs    = regexp.MustCompile(`(?i)ignoreApplicationDiff|appset-ext/|name"?\s*:\s*["']?argocd-cmd-params-cm`)
	isSet        = regexp.MustCompile(`\bgenerators"?\s*:`)

	// anyAction is an unquoted {{. In an ApplicationSet, that may be the set's own, with its quotes forgotten.
	anyAction = regexp.MustCompile(`(?m)^[^"'#\n]*\{\{`)
	// foreignAction is never a set's own: Helm's objects, {{ at the margin, Jinja's {%, and ERB's <%.
	foreignAction = regexp.MustCompile(`(?m)\{\{[^}]*\.(Values|Release|Chart|Files|Capabilities)\b|^\{\{|\{%|<%`)
)

// looksOurs reports whether a file that does not parse was meant to be applied as it is, and to hold rules.
func looksOurs(text []byte) bool {
	isTemplate := foreignAction.Match(text) || anyAction.Match(text) && !isSet.Match(text)
	return !isTemplate && (kindOfOurs.Match(text) && mentionsArgo.Match(text) || keyOfOurs.Match(text))
}
