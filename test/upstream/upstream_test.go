// Package upstream tells when the code of Argo CD's that we rely on has changed. See assumptions.yaml.
package upstream

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/test/lab"
)

var update = flag.Bool("update", false, "record that every assumption has been checked against this Argo CD")

type assumption struct {
	Name, Assumes  string
	Ours, Upstream []string
}

func TestArgoCDsCodeIsAsItWasWhenEachAssumptionWasChecked(t *testing.T) {
	const digestFile = "digests.txt"
	var assumptions []assumption
	require.NoError(t, yaml.UnmarshalStrict([]byte(lab.ReadFile(t, "assumptions.yaml")), &assumptions))
	checked := strings.Split(lab.ReadFile(t, digestFile), "\n")

	var all []string
	for _, a := range assumptions {
		var changed []string
		for _, part := range partsOf(a.Upstream) {
			line := fmt.Sprintf("%.6x %s", sha256.Sum256([]byte(part.code(t))), part)
			if all = append(all, line); !slices.Contains(checked, line) {
				changed = append(changed, part.String())
			}
		}
		if changed != nil && !*update {
			t.Errorf("check the assumption %q again, then run make assumptions\n\n%s\n\nChanged in %s:\n  %s\nRelied on in:\n  %s",
				a.Name, a.Assumes, lab.ArgoPath(""), strings.Join(changed, "\n  "), strings.Join(a.Ours, "\n  "))
		}
		for _, path := range a.Ours {
			found, _ := filepath.Glob(lab.Path(path))
			assert.NotEmpty(t, found, "%s names %s, which is gone", a.Name, path)
		}
	}
	if *update {
		slices.SortFunc(all, func(a, b string) int { return strings.Compare(a[12:], b[12:]) })
		lab.WriteFile(t, digestFile, strings.Join(slices.Compact(all), "\n")+"\n")
	}
}

func TestOnlyCodeCounts(t *testing.T) {
	const source = "package p\n\nconst (\n\tlimit = 1\n\tother = 2\n)\n\nfunc f() int { return limit }\n"
	for _, name := range []string{"f", "limit", "/limit/"} {
		code := part{what: name}.in(t, source)
		assert.Equal(t, code, part{what: name}.in(t, strings.NewReplacer("limit }", "/* why */  limit }", "other = 2", "other = 3").Replace(source)), name)
		assert.NotEqual(t, code, part{what: name}.in(t, strings.NewReplacer("limit }", "-limit }", "= 1", "= 5").Replace(source)), name)
	}
}

// A part is some of the code in a file or folder of Argo CD's: what is a declaration's name, or a /pattern/ for lines.
type part struct{ path, what string }

func (p part) String() string { return p.path + " " + p.what }

func partsOf(entries []string) (parts []part) {
	for _, entry := range entries {
		words := strings.Fields(entry)
		for _, what := range words[1:] {
			parts = append(parts, part{words[0], what})
		}
	}
	return parts
}

func (p part) code(t *testing.T) (code string) {
	pattern := lab.ArgoPath(p.path)
	if filepath.Ext(pattern) != ".go" {
		pattern = filepath.Join(pattern, "*.go")
	}
	files, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			code += p.in(t, lab.ReadFile(t, file))
		}
	}
	assert.NotEmpty(t, code, "Argo CD has no %s", p)
	return code
}

// in returns the part's tokens in one file.
func (p part) in(t *testing.T, source string) string {
	var found []string
	if strings.HasPrefix(p.what, "/") {
		found = regexp.MustCompile(`(?m)^.*(`+strings.Trim(p.what, "/")+`).*$`).FindAllString(source, -1)
		return tokens(strings.Join(found, "\n"))
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	require.NoError(t, err)
	ast.Inspect(file, func(node ast.Node) bool {
		var name *ast.Ident
		switch node := node.(type) {
		case *ast.FuncDecl:
			name = node.Name
		case *ast.TypeSpec:
			name = node.Name
		case *ast.ValueSpec:
			name = node.Names[0]
		}
		if name != nil && name.Name == p.what {
			found = append(found, source[node.Pos()-file.FileStart:node.End()-file.FileStart])
		}
		return name == nil
	})
	return tokens(strings.Join(found, "\n"))
}

// tokens leaves out comments and layout.
func tokens(source string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	var text strings.Builder
	for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
		if kind != token.SEMICOLON {
			fmt.Fprintln(&text, kind, literal)
		}
	}
	return text.String()
}
