package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/appset-ext/appset-ext/test/lab"
)

type finding struct {
	Line                               int
	Severity, Rule, Text, Problem, Fix string
}

func validate(t *testing.T, text string) (code int, findings []finding) {
	t.Helper()
	outcome := lab.Command{Args: []string{"validate", "-o", "json", "-"}, Stdin: text}.Run(t)
	var report struct {
		Checked  int
		Findings []finding
	}
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &report), outcome.Stderr)
	require.NotZero(t, report.Checked+len(report.Findings), "nothing was checked in:\n%s", text)
	return outcome.Code, report.Findings
}

// In the sample, a comment "#! severity: text" stands on the line before each finding.
func TestValidateFindsEachFaultOnItsLine(t *testing.T) {
	t.Parallel()
	sample := lab.ReadFile(t, "testdata/faulty.yaml")
	code, findings := validate(t, sample)
	assert.Equal(t, 1, code)
	found := map[int]string{}
	for _, f := range findings {
		assert.NotEmpty(t, f.Fix, f.Problem)
		found[f.Line] += fmt.Sprintf("%s: %s: %s\n", f.Severity, f.Problem, f.Fix)
	}
	for i, line := range strings.Split(sample, "\n") {
		if _, expected, ok := strings.Cut(line, "#! "); ok {
			severity, text, _ := strings.Cut(expected, ": ")
			assert.True(t, strings.HasPrefix(found[i+2], severity) && strings.Contains(found[i+2], text), "line %d: want %s, got %q", i+2, expected, found[i+2])
			delete(found, i+2)
		}
	}
	assert.Empty(t, found)
}

func TestValidateReadsFilesAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"testdata/faulty.yaml", lab.Path("manifests/example/argocd-cmd-params-cm.yaml")} {
		clean := lab.ReadFile(t, file)
		wantCode, want := validate(t, clean)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for name, text := range map[string]string{
			"Notepad":         "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
			"PowerShell":      utf16,
			"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
			"other quoting":   strings.NewReplacer("kind: ConfigMap", `"kind":   'ConfigMap' # the rules`, "name: argocd-cmd-params-cm", `name: "argocd-cmd-params-cm"`).Replace(clean),
		} {
			code, got := validate(t, text)
			assert.Equal(t, wantCode, code, name)
			assert.Equal(t, want, got, name)
		}
	}
}

func TestValidateInputsAndExitCodes(t *testing.T) {
	t.Parallel()
	bad := configMapOf(params{"jsonPointers": "/spec/sorce"})
	for _, text := range []string{
		bad, `{"kind": "List", "items": [{"kind": "Service"}, ` + bad + `]}`, "kind: Service\n---\n---\n" + bad, "a: [",
		strings.Replace(bad, `"kind": "ConfigMap"`, `"kind": "configmap"`, 1),
		strings.Replace(bad, `"kind"`, `"note": "\ud83d\ude80 \\ud83d\\ude80", "kind"`, 1),
		"argo-cd: {configs: {params: {" + lab.KeyPrefix + "jqPathExpressions: [.spec.info, .spec.syncPolicy]}}}",
		"configs: {params: {applicationsetcontroller: {ignoreApplicationDifferences: {jsonPointers: /spec/info}}}}",
		strings.Replace(configMapOf(params{"jsonPointers": "/spec/info"}), "argocd-cmd-params-cm", "argocd-cm", 1),
	} {
		code, findings := validate(t, text)
		assert.Equal(t, 1, code, text)
		require.Len(t, findings, 1, text)
		assert.Equal(t, text == "a: [", strings.Contains(findings[0].Problem, "not valid YAML"), findings[0].Problem)
	}
	code, findings := validate(t, "configs: {params: {"+lab.KeyPrefix+"jsonPointers: [/spec/info, /spec/syncPolicy], "+lab.KeyPrefix+"allowOverride: false}}")
	assert.Zero(t, code, findings)

	dir := t.TempDir()
	lab.WriteFile(t, filepath.Join(dir, "other.yaml"), "{{ not: [yaml")
	lab.WriteFile(t, filepath.Join(dir, "chart/Chart.yaml"), "name: chart")
	lab.WriteFile(t, filepath.Join(dir, "chart/templates/set.yaml"), "apiVersion: argoproj.io/v1alpha1\n{{- if [")
	lab.WriteFile(t, filepath.Join(dir, "deep/\x1b[2J.YML"), configMapOf(params{"jsonPointers": "/spec"}))
	warned := lab.Command{Args: []string{"validate", dir}}.Run(t)
	assert.Zero(t, warned.Code, warned.Stdout)
	assert.Regexp(t, `deep/\\x1b\[2J.YML:1: warning: .*\n    fix: .*\n1 document checked: 0 errors, 1 warning\n$`, warned.Stdout)

	assert.Equal(t, "3 documents checked: 0 errors, 0 warnings", mustRun(t, lab.Ours(), "validate", lab.Path("manifests")))
	assert.Equal(t, 2, lab.Command{Args: []string{"validate", filepath.Join(dir, "missing")}}.Run(t).Code)
	assert.Equal(t, 2, lab.Command{Args: []string{"validate", "-"}}.Run(t).Code)
	assert.Equal(t, 2, lab.Command{Args: []string{"validate"}}.Run(t).Code)
	assert.Contains(t, mustRun(t, lab.Ours(), "completion", "bash"), "__appset-ext")
}
