package cli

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

// run runs a command line in this process.
func run(stdin string, args ...string) lab.Outcome {
	var stdout, stderr strings.Builder
	code := execute(args, strings.NewReader(stdin), &stdout, &stderr)
	return lab.Outcome{Code: code, Stdout: stdout.String(), Stderr: stderr.String()}
}

func configMapWith(pointer string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cmd-params-cm"}, "data": ` + lab.JSON(map[string]string{lab.KeyPrefix + "jsonPointers": pointer}) + `}`
}

type finding struct {
	Line                               int
	Severity, Rule, Text, Problem, Fix string
}

func findingsIn(t *testing.T, text string) (code int, findings []finding) {
	t.Helper()
	outcome := run(text, "validate", "-o", "json", "-")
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
	for _, file := range []string{"faulty.yaml", "nested.yaml", "guards.yaml"} {
		t.Run(file, func(t *testing.T) { checkSample(t, lab.ReadFile(t, "testdata/"+file)) })
	}
}

func checkSample(t *testing.T, sample string) {
	code, findings := findingsIn(t, sample)
	assert.Equal(t, strings.Contains(sample, "#! error"), code == 1)
	found := map[int]string{}
	for _, f := range findings {
		assert.NotEmpty(t, f.Fix, f.Problem)
		found[f.Line] += fmt.Sprintf("%s: %s: %s\n", f.Severity, f.Problem, f.Fix)
	}
	for i, line := range strings.Split(sample, "\n") {
		if _, expected, ok := strings.Cut(line, "#! "); ok {
			severity, text, _ := strings.Cut(expected, ": ")
			assert.True(t, strings.HasPrefix(found[i+2], severity) && strings.Count(found[i+2], "\n") == 1 && strings.Contains(found[i+2], text), "line %d: want %s, got %q", i+2, expected, found[i+2])
			delete(found, i+2)
		}
	}
	assert.Empty(t, found)
}

func TestValidateReadsFilesAsEditorsSaveThem(t *testing.T) {
	for _, file := range []string{"testdata/faulty.yaml", "testdata/nested.yaml", lab.Path("manifests/example/argocd-cmd-params-cm.yaml")} {
		clean := lab.ReadFile(t, file)
		wantCode, want := findingsIn(t, clean)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for name, text := range map[string]string{
			"Notepad":         "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
			"PowerShell":      utf16,
			"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
			"other quoting":   strings.NewReplacer("kind: ConfigMap\n", `"kind":   'ConfigMap' # the rules`+"\n", "name: argocd-cmd-params-cm", `name: "argocd-cmd-params-cm"`).Replace(clean),
		} {
			code, got := findingsIn(t, text)
			assert.Equal(t, wantCode, code, name)
			assert.Equal(t, want, got, name)
		}
	}
}

func TestValidateInputsAndExitCodes(t *testing.T) {
	bad := configMapWith("/spec/sorce")
	for _, text := range []string{
		bad, `{"kind": "List", "items": [{"kind": "Service"}, ` + bad + `]}`, "kind: Service\n---\n---\n" + bad, "a: [",
		strings.Replace(bad, `"kind": "ConfigMap"`, `"kind": "configmap"`, 1),
		strings.Replace(bad, `"kind"`, `"note": "\ud83d\ude80 \\ud83d\\ude80", "kind"`, 1),
		"argo-cd: {configs: {params: {" + lab.KeyPrefix + "jqPathExpressions: [.spec.info, .spec.syncPolicy]}}}",
		"configs: {params: {applicationsetcontroller: {ignoreApplicationDifferences: {jsonPointers: /spec/info}}}}",
		strings.Replace(configMapWith("/spec/info"), "argocd-cmd-params-cm", "argocd-cm", 1),
	} {
		code, findings := findingsIn(t, text)
		assert.Equal(t, 1, code, text)
		require.Len(t, findings, 1, text)
		assert.Equal(t, text == "a: [", strings.Contains(findings[0].Problem, "not valid YAML"), findings[0].Problem)
	}
	code, findings := findingsIn(t, "configs: {params: {"+lab.KeyPrefix+"jsonPointers: [/spec/info, /spec/syncPolicy], "+lab.KeyPrefix+"allowOverride: false}}")
	assert.Zero(t, code, findings)

	assert.Equal(t, "3 documents checked: 0 errors, 0 warnings\n", run("", "validate", lab.Path("manifests")).Stdout)
	assert.Equal(t, 2, run("", "validate", filepath.Join(t.TempDir(), "missing")).Code)
	assert.Equal(t, 2, run("", "validate", "-").Code)
	assert.Equal(t, 2, run("", "validate").Code)
	assert.Contains(t, run("", "completion", "bash").Stdout, "__appset-ext")
}

func TestValidateFaultsAFileThatDoesNotParseOnlyIfItLooksOurs(t *testing.T) {
	const app, set = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n", "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  generators: []\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(app + "spec: [")
	require.NoError(t, err)
	for _, file := range []struct {
		name, text string
		ours       bool
	}{
		{"indented.yaml", app + "spec:\n    project: a\n  source: {}", true},
		{"utf16.yaml", utf16, true},
		{"unquoted.yaml", set + "  template:\n    metadata:\n      name: {{.name}}-app", true},
		{"patched.yaml", set + "  templatePatch: |\n    {{- if .a }}\n    {{- end }}\n template: {}", true},
		{"cut.json", configMapWith("/spec/info")[:120], true},
		{"values.yaml", "configs:\n  params:\n\t" + lab.KeyPrefix + "jsonPointers: /spec/info", true},

		{"other.yaml", "not: [yaml", false},
		{"wave.yaml", "kind: Secret\nmetadata:\n  annotations: {argocd.argoproj.io/sync-wave: '1'}\ndata: [", false},
		{"rollout.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nspec: [", false},
		{"ansible.yaml", app + "metadata:\n  name: {{ name }}-app", false},
		{"parses.yaml", app + "spec:\n  ignoreDifferences: {{ rules }}", false},
		{"jinja.yaml", set + "{% if a %}\n  template: {}\n{% endif %}", false},
		{"helmfile.yaml", set + "  template:\n    metadata:\n      name: {{ .Values.name }}-app", false},
		{"chart/templates/deep/app.yaml", app + "spec: {ignoreDifferences: [{kind: '{{ .kind }}'}]}", false},
	} {
		dir := t.TempDir()
		lab.WriteFile(t, filepath.Join(dir, "chart/Chart.yaml"), "name: chart")
		for _, path := range []string{lab.WriteFile(t, filepath.Join(dir, file.name), file.text), dir} {
			outcome := run("", "validate", path)
			if file.ours {
				assert.Equal(t, 1, outcome.Code, file.name)
				assert.Contains(t, outcome.Stdout, "not valid YAML", file.name)
			} else {
				assert.Zero(t, outcome.Code, file.name)
				assert.Regexp(t, "^1 file passed over.*\nNothing was checked", outcome.Stdout, file.name)
			}
		}
	}
}

func TestValidateEscapesFileNames(t *testing.T) {
	dir := t.TempDir()
	lab.WriteFile(t, filepath.Join(dir, "deep/\x1b[2J.YML"), configMapWith("/spec"))
	warned := run("", "validate", dir)
	assert.Zero(t, warned.Code, warned.Stdout)
	assert.Regexp(t, `deep/\\x1b\[2J.YML:1: warning: .*\n    fix: .*\n1 document checked: 0 errors, 1 warning\n$`, warned.Stdout)
}

// pre-commit runs a hook's entry with the names of the files that match its pattern.
func TestThePreCommitHooks(t *testing.T) {
	var hooks []struct{ ID, Entry, Files string }
	require.NoError(t, json.Unmarshal(lab.ToJSON(t, lab.ReadFile(t, lab.Path(".pre-commit-hooks.yaml"))), &hooks))
	require.NotEmpty(t, hooks)
	for _, hook := range hooks {
		entry := strings.Fields(hook.Entry)
		assert.Equal(t, "appset-ext", entry[0], hook.ID)
		for file, code := range map[string]int{"testdata/faulty.yaml": 1, lab.Path("manifests/helm/values.yaml"): 0, lab.Path(".golangci.yml"): 0} {
			assert.Regexp(t, hook.Files, file)
			assert.Equal(t, code, run("", append(entry[1:], file)...).Code, file)
		}
	}
}

func FuzzValidate(f *testing.F) {
	for _, file := range []string{"faulty.yaml", "nested.yaml", "guards.yaml"} {
		for document := range strings.SplitSeq(lab.ReadFile(f, "testdata/"+file), "---\n") {
			f.Add(document)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		outcome := run(text+"\n", "validate", "-o", "json", "-")
		require.LessOrEqual(t, outcome.Code, 1, outcome.Stderr)
		require.True(t, json.Valid([]byte(outcome.Stdout)))
	})
}
