// Package validate checks rules in files, offline, with the code that the controller reads them by.
package validate

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
)

// A Finding is a fault, or a warning of a risk, with its place.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Source   string `json:"source,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Text     string `json:"text,omitempty"`
	Problem  string `json:"problem"`
	Fix      string `json:"fix,omitempty"`
}

// A Report is the result of one run.
type Report struct {
	// Checked counts the documents of the kinds that are checked, also those found inside others.
	Checked int `json:"checked"`
	// PassedOver has the files that are, in part or whole, other tools' templates or not YAML.
	PassedOver []string  `json:"passedOver"`
	Errors     int       `json:"errors"`
	Warnings   int       `json:"warnings"`
	Findings   []Finding `json:"findings"`

	sets    []set
	globals []global
}

// Run checks files and directories, or with "-" stdin. The error is about those that could not be read.
func Run(paths []string, stdin io.Reader) (*Report, error) {
	r := &Report{PassedOver: []string{}, Findings: []Finding{}}
	errs := manifest.Read(paths, stdin, func(d manifest.Document) {
		if d.HasPlaceholder() {
			r.PassedOver = append(r.PassedOver, d.File)
		} else {
			d.Objects(r.check)
		}
	})

	var only global // with several, there is no telling which one a set will meet
	if len(r.globals) == 1 {
		only = r.globals[0]
	}
	for _, s := range r.sets {
		r.checkSet(s, only)
	}
	errs = slices.DeleteFunc(errs, func(err error) bool {
		unread, ok := errors.AsType[*manifest.Unread](err)
		if ok && unread.Ours {
			r.add(unread.File, unread.Line, globalignore.Fault{Problem: unread.Problem, Fix: "check the indentation and quotes there; the rest of the file was not read"})
		} else if ok {
			r.PassedOver = append(r.PassedOver, unread.File)
		}
		return ok
	})
	slices.Sort(r.PassedOver)
	r.PassedOver = slices.Compact(r.PassedOver)
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return r, errors.Join(errs...)
}

func (r *Report) check(d manifest.Document) {
	switch params := d.Params(); {
	case params != nil:
		r.globals = append(r.globals, r.checkParams(d, params))
	case d.Is("ApplicationSet"):
		r.sets = append(r.sets, r.readSet(d))
	case d.Is("Application"):
		r.checkIgnoreDifferences(d.File, "spec.ignoreDifferences", d.Get("spec", "ignoreDifferences"))
	default:
		r.checkKindOf(d)
		return
	}
	r.Checked++
}

// checkKindOf reports a document that is passed over only because its kind or apiVersion is mistyped.
func (r *Report) checkKindOf(d manifest.Document) {
	kind, meant := d.Get("kind"), ""
	switch {
	case kind.Absent():
	case d.Get("metadata", "name").Text() == envconfig.ConfigMapName && !d.Get("data").Absent():
		meant = "apiVersion: v1 and kind: ConfigMap"
	case !d.Get("spec", "generators").Absent() && suggest.Closest(kind.Text(), []string{"ApplicationSet"}) != "":
		meant = "apiVersion: argoproj.io/v1alpha1 and kind: ApplicationSet"
	}
	if meant != "" {
		r.add(d.File, kind.Line, globalignore.Fault{Text: kind.Text(), Problem: "the API server would not know this kind", Fix: "write " + meant})
	}
}

// A global is the global rules of one document.
type global struct {
	policy    globalignore.Policy
	namespace string
}

func (r *Report) checkParams(d manifest.Document, params *manifest.Params) global {
	policy, faults := envconfig.Compile(params.Config)
	for _, fault := range slices.Concat(faults, risks(policy.Rules, true)) {
		if !strings.Contains(fault.Text, "{{") || !d.Nested { // there a set or a chart may yet fill it in
			r.addIn(d.File, cmp.Or(params.Nodes[fault.Source], d.Node), fault)
		}
	}
	if faults.Err() != nil {
		return global{}
	}
	return global{policy, d.Get("metadata", "namespace").Text()}
}

// addIn records a fault about the text of a node.
func (r *Report) addIn(file string, node manifest.Node, fault globalignore.Fault) {
	if line, problem := manifest.SplitLine(fault.Problem); line > 0 && fault.Text == "" {
		fault.Line, fault.Problem = line, problem
	}
	r.add(file, node.LineOf(fault.Text, fault.Line), fault)
}

func (r *Report) add(file string, line int, f globalignore.Fault) {
	severity := Error
	if f.Warning {
		severity = Warning
		r.Warnings++
	} else {
		r.Errors++
	}
	r.Findings = append(r.Findings, Finding{file, line, severity, f.Source, f.Rule, f.Text, f.Problem, f.Fix})
}

// Print writes the report for people, in the form that editors and CI systems link from.
func (r *Report) Print(p *terminal.Printer) {
	for _, f := range r.Findings {
		color := terminal.Red
		if f.Severity == Warning {
			color = terminal.Yellow
		}
		p.Line(color, "%s:%d: %s: %s", f.File, f.Line, f.Severity, globalignore.Fault{Source: f.Source, Rule: f.Rule, Text: f.Text, Problem: f.Problem})
		if f.Fix != "" {
			p.Line(terminal.Plain, "    fix: %s", f.Fix)
		}
	}
	if len(r.PassedOver) > 0 {
		p.Line(terminal.Plain, "%s passed over, as templates or not YAML; -o json lists them", terminal.Count(len(r.PassedOver), "file"))
	}
	if r.Checked == 0 && len(r.Findings) == 0 {
		p.Line(terminal.Yellow, "Nothing was checked: found no ApplicationSet, no Application, and no settings for %s", envconfig.ConfigMapName)
		return
	}
	p.Line(terminal.Bold, "%s checked: %s, %s", terminal.Count(r.Checked, "document"), terminal.Count(r.Errors, "error"), terminal.Count(r.Warnings, "warning"))
}
