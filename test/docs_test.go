package test

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

func docs(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(lab.Path("docs/*.md"))
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, lab.Path("README.md"), lab.Path("CHANGELOG.md"), lab.Path("SECURITY.md"), lab.Path("CONTRIBUTING.md")) {
		pages[path] = lab.ReadFile(t, path)
	}
	return pages
}

func TestTheDocsYAMLIsValid(t *testing.T) {
	t.Parallel()
	blocks := 0
	for path, text := range docs(t) {
		for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
			document := block[1]
			if strings.HasPrefix(document, "repos:") { // pre-commit's
				continue
			}
			if strings.HasPrefix(document, lab.KeyPrefix) {
				document = merged(t, configMapOf(nil), `{"data":`+string(lab.ToJSON(t, document))+"}")
			}
			outcome := lab.Command{Args: []string{"validate", "-"}, Stdin: document}.Run(t)
			assert.Regexp(t, "^1 document checked: 0 errors, 0 warnings", outcome.Stdout, path)
			blocks++
		}
	}
	assert.GreaterOrEqual(t, blocks, 10)
}

func TestTheDocsLinksAndNamesExist(t *testing.T) {
	t.Parallel()
	help := mustRun(t, lab.Ours(), "--help")
	for _, command := range []string{"plan", "release"} {
		help += mustRun(t, lab.Ours(), command, "--help")
	}
	for path, text := range docs(t) {
		for _, link := range matches(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := lab.ReadFile(t, filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path))))
			if anchor != "" {
				assert.Regexp(t, "(?im)^#+ "+strings.ReplaceAll(anchor, "-", "[ -]")+"$", target, link)
			}
		}
		for _, target := range matches("`make ([a-z0-9]+)", text) {
			assert.Contains(t, lab.ReadFile(t, lab.Path("Makefile")), "\n"+target+":", path)
		}
		for _, flag := range matches("`(--[a-z-]+)", text) {
			assert.Contains(t, help, flag, path)
		}
	}
	page := lab.ReadFile(t, lab.Path("docs/metrics.md"))
	const metric = `(appset_ext_\w+)`
	assert.Equal(t, matches(metric, lab.ReadFile(t, lab.Path("internal/metrics/metrics.go"))+lab.ReadFile(t, lab.Path("internal/metrics/kept.go"))), matches(metric, page))
	assert.Subset(t, matches(metric, page), matches(metric, lab.ReadFile(t, lab.Path("manifests/prometheus/alerts.yaml"))))
}

func TestTheREADMEShowsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()
	shown := matches("(?s)```console\n(.*?)```", lab.ReadFile(t, lab.Path("README.md")))
	require.Len(t, shown, 1)
	mustRun(t, "make", "-s", "-C", lab.Path(""), "bin/tools/demo")
	printed := mustRun(t, lab.Path("bin/tools/demo"))
	ages := regexp.MustCompile(` +\d+s +`)
	assert.Contains(t, ages.ReplaceAllString(regexp.MustCompile(`(?m)^   `).ReplaceAllString(printed, ""), " "), ages.ReplaceAllString(shown[0], " "))
}
