package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// An Explanation says what the rules do to one Application.
type Explanation struct {
	Application    string   `json:"application"`
	ApplicationSet string   `json:"applicationSet"`
	Sources        []Source `json:"sources"`
	// Held is why the Application is not updated at all, if it is not.
	Held     string     `json:"held,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	Fields   []Field    `json:"fields"`
	Idle     []*Rule    `json:"selectNothing"`
	Excepted []Excepted `json:"excepted"`
}

// A Field is one in which the template and the live Application differ.
type Field struct {
	Path     string         `json:"path"`
	Template terminal.Value `json:"template,omitempty"`
	Live     terminal.Value `json:"live,omitempty"`
	// Result is kept, stranded, reverted, restored (to an earlier edit) or held.
	Result string `json:"result"`
	Rule   *Rule  `json:"rule,omitempty"`
	// Guard says why a rule that reaches the field does not keep it.
	Guard    string   `json:"guard,omitempty"`
	Managers []string `json:"managers,omitempty"`
	// Since, Until and HeldBack are those of a kept field's entry.
	Since    time.Time `json:"since,omitzero"`
	Until    time.Time `json:"until,omitzero"`
	HeldBack bool      `json:"heldBack,omitempty"`
}

// Excepted is a rule's item, and where it does not apply.
type Excepted struct {
	Rule *Rule    `json:"rule"`
	At   []string `json:"at"`
}

// Explain explains an Application, given as name or namespace/name.
func (c *Cluster) Explain(ctx context.Context, name string) (*Explanation, error) {
	key := types.NamespacedName{Namespace: c.connection.Namespace, Name: name}
	if namespace, bare, ok := strings.Cut(name, "/"); ok {
		key = types.NamespacedName{Namespace: namespace, Name: bare}
	}
	p, err := c.decideFor(ctx, key)
	if err != nil {
		return nil, err
	}

	item := p.Item(key.Name)
	e := &Explanation{
		Application: key.String(), ApplicationSet: key.Namespace + "/" + p.Set.Name, Sources: c.sources,
		Fields: []Field{}, Idle: []*Rule{}, Excepted: []Excepted{},
	}
	for _, fault := range slices.Concat(p.Faults.Warnings(), item.Result.Skipped) {
		e.Warnings = append(e.Warnings, fault.String())
	}
	if err := item.Result.BadRelease; err != nil {
		e.Warnings = append(e.Warnings, err.Error())
	}
	differences := item.Result.Differences
	if item.Held != nil {
		e.Held = item.Held.Error()
		withoutRules, err := new(merge.Keeper).Keep(ctx, item.Generated, item.Live.Live())
		if err != nil {
			return nil, err
		}
		differences = withoutRules.Differences
	} else if !p.Policy.AllowUpdate() {
		e.Held = "the policy " + string(p.Policy) + " allows no updates"
	}
	for _, d := range differences {
		e.Fields = append(e.Fields, e.field(d))
	}
	if p.Keeper != nil {
		err = e.survey(ctx, p.Keeper, item)
	}
	return e, err
}

// decideFor runs a pass of an Application's set as far as its decision.
func (c *Cluster) decideFor(ctx context.Context, key types.NamespacedName) (*pass.Pass, error) {
	app, err := c.runner.Store.Read(ctx, key)
	if err == nil {
		err = app.Unreadable
	}
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no Application %q in the namespace %q: give Argo CD's namespace with -n, or write NAMESPACE/NAME", key.Name, key.Namespace)
	} else if err != nil {
		return nil, err
	}
	owner, ok := app.Owner()
	if !ok {
		return nil, fmt.Errorf("no ApplicationSet owns %s, so no rule applies to it", key)
	}
	set, err := c.runner.Sets.Get(ctx, owner)
	if err != nil {
		return nil, err
	}

	if c.runner.New(set, c.rules).Rolling { // a rule that fails on any Application holds them all
		if err := c.runner.Store.Load(ctx); err != nil {
			return nil, err
		}
	}
	p := c.decide(ctx, set)
	if p.GenerationError != nil {
		return nil, fmt.Errorf("cannot generate the ApplicationSet %s: %w%s", owner, p.GenerationError, podHint)
	}
	if p.Item(key.Name) == nil {
		return nil, fmt.Errorf("the ApplicationSet %s no longer generates %s, %s", owner, key.Name, fateOfTheUngenerated(p))
	}
	return p, nil
}

func fateOfTheUngenerated(p *pass.Pass) string {
	switch {
	case p.NoDeletes != nil:
		return "which is not deleted: " + p.NoDeletes.Error()
	case !p.Policy.AllowDelete():
		return "which stays, as the policy " + string(p.Policy) + " allows no deletes"
	default:
		return "and no rule stops a delete"
	}
}

func (e *Explanation) field(d merge.Difference) Field {
	f := Field{
		Path: pathOf(d.Node), Template: terminal.ValueOf(d.Base, d.InBase), Live: terminal.ValueOf(d.Live, d.InLive),
		Rule: ruleOf(d), Guard: cmp.Or(d.Guard, string(d.End)), Managers: managersOf(d),
	}
	if d.Entry != nil {
		f.Since, f.Until, f.HeldBack = d.Entry.Since.UTC().Truncate(time.Second), d.Entry.Until, d.Entry.HeldBack
	}
	switch {
	case d.Rule != nil:
		f.Result = "kept"
	case d.Entry != nil:
		f.Result = "stranded"
	case e.Held != "":
		f.Result = "held"
	case d.Restored:
		f.Result = "restored"
	default:
		f.Result = "reverted"
	}
	return f
}

// details words what bears on a kept field besides its rule.
func (f Field) details() (text string) {
	if f.HeldBack {
		text += ", holds a template change back"
	}
	if !f.Until.IsZero() {
		text += ", expires in " + duration.ShortHumanDuration(max(0, time.Until(f.Until)))
	}
	return text
}

func (e *Explanation) survey(ctx context.Context, keeper *merge.Keeper, item *pass.Item) error {
	items, err := keeper.Survey(ctx, item.Generated, item.Live.Live())
	for _, it := range items {
		rule := itemOf(it.Rule, it.Text)
		if it.Excepted != nil {
			e.Excepted = append(e.Excepted, Excepted{rule, it.Excepted})
		}
		if run, ok := errors.AsType[*globalignore.RunError](it.Err); ok && !run.OverLimit {
			e.Warnings = append(e.Warnings, fmt.Sprintf("jq says of %s: %v", rule, run.Cause))
		} else if it.Idle && it.Err == nil {
			e.Idle = append(e.Idle, rule)
		}
	}
	return err
}

// Print writes the explanation for people.
func (e *Explanation) Print(p *terminal.Printer) {
	p.Line(terminal.Bold, "Application %s, from ApplicationSet %s", e.Application, e.ApplicationSet)
	if e.Held != "" {
		p.Line(terminal.Yellow, "Updates are held: %s", e.Held)
	}
	p.Line(terminal.Plain, "")
	e.printFields(p)

	var idle, excepted []string
	for _, rule := range e.Idle {
		idle = append(idle, rule.String())
	}
	for _, x := range e.Excepted {
		excepted = append(excepted, fmt.Sprintf("%s: not at %s", x.Rule, strings.Join(x.At, ", ")))
	}
	printSection(p, terminal.Plain, "In scope, but selecting nothing here", idle)
	printSection(p, terminal.Plain, "Excepted", excepted)
	printSection(p, terminal.Yellow, "Warnings", e.Warnings)
	p.Line(terminal.Plain, "")
	printSources(p, e.Sources)
}

func (e *Explanation) printFields(p *terminal.Printer) {
	if len(e.Fields) == 0 {
		p.Line(terminal.Plain, "It does not differ from the template.")
		return
	}
	rows := []terminal.Row{{Color: terminal.Bold, Cells: []string{"FIELD", "TEMPLATE", "LIVE", "SET BY", "RESULT"}}}
	var notes []string
	numbers := map[string]string{}
	for _, f := range e.Fields {
		color, note := terminal.Red, f.Guard
		if f.Rule != nil {
			color, note = terminal.Green, f.Rule.String()
		}
		if note != "" && numbers[note] == "" {
			numbers[note] = " [" + strconv.Itoa(len(notes)+1) + "]"
			notes = append(notes, strings.TrimSpace(numbers[note])+" "+note)
		}
		template, live := terminal.ShowPair(f.Template, f.Live)
		rows = append(rows, terminal.Row{Color: color, Cells: []string{f.Path, template, live, cmp.Or(strings.Join(f.Managers, ","), "-"), f.Result + numbers[note] + f.details()}})
	}
	p.Table(rows)
	printSection(p, terminal.Plain, "Why", notes)
}

func printSection(p *terminal.Printer, color terminal.Color, title string, lines []string) {
	if len(lines) > 0 {
		p.Line(terminal.Plain, "")
		p.Line(terminal.Bold, "%s", title)
	}
	for _, line := range lines {
		p.Line(color, "  %s", line)
	}
}
