package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/appset-ext/appset-ext/internal/terminal"
)

// Print writes the plan for people. What matters most comes last, where it stays in view.
func (plan *Plan) Print(p *terminal.Printer) {
	printSources(p, plan.Sources)
	counts, ledgers := map[string]int{}, 0
	for _, w := range plan.Writes {
		if w.LedgerOnly {
			ledgers++
			continue
		}
		counts[w.Action]++
		w.print(p)
	}
	var redundant []string
	for _, r := range plan.Redundant {
		redundant = append(redundant, fmt.Sprintf("%s: %s is covered by %s", r.ApplicationSet, r.Rule, r.CoveredBy))
	}
	printSection(p, terminal.Plain, "Own rules that a global rule makes redundant", redundant)
	printSection(p, terminal.Red, "ApplicationSets that would be deleted", plan.Pruned)
	printSection(p, terminal.Yellow, "ApplicationSets with errors or held updates", lines(plan.Problems))
	printSection(p, terminal.Red, "ApplicationSets that could not be generated"+podHint, lines(plan.NotPlanned))
	printKept(p, terminal.Yellow, "Template changes that would be held back", "KEPT BY", plan.HeldBack)
	printKept(p, terminal.Yellow, "Edits that would be stranded", "WAS KEPT BY", plan.Stranded)
	printKept(p, terminal.Red, "Kept values that would be lost", "KEPT NOW BY", plan.Lost)

	p.Line(terminal.Plain, "")
	if ledgers > 0 {
		p.Line(terminal.Plain, "%s would get only a new ledger.", terminal.Count(ledgers, "Application"))
	}
	if len(plan.HeldBack) > 0 {
		p.Line(terminal.Bold, "%s would be held back.", terminal.Count(len(plan.HeldBack), "template change"))
	}
	if len(plan.Stranded) > 0 {
		p.Line(terminal.Bold, "%s would be stranded.", terminal.Count(len(plan.Stranded), "edit"))
	}
	p.Line(terminal.Bold, "%s: %d to create, %d to update, %d to delete; %s would be lost.", terminal.Count(plan.ApplicationSets, "ApplicationSet"),
		counts[actionCreate], counts[actionUpdate], counts[actionDelete], terminal.Count(len(plan.Lost), "kept value"))
}

func (w Write) print(p *terminal.Printer) {
	p.Line(terminal.Plain, "")
	p.Line(terminal.Bold, "%s %s (ApplicationSet %s)", w.Action, w.Application, w.ApplicationSet)
	for _, change := range w.Changes {
		if len(change.Managers) > 0 {
			p.Line(terminal.Plain, "  %s (set by %s)", change.Path, strings.Join(change.Managers, ", "))
		} else {
			p.Line(terminal.Plain, "  %s", change.Path)
		}
		if change.From != nil {
			p.Line(terminal.Red, "  - %s", change.From)
		}
		if change.To != nil {
			p.Line(terminal.Green, "  + %s", change.To)
		}
	}
	for _, also := range w.Also {
		p.Line(terminal.Plain, "  %s", also)
	}
}

func printKept(p *terminal.Printer, color terminal.Color, title, ruleHeading string, all []Kept) {
	if len(all) == 0 {
		return
	}
	p.Line(terminal.Plain, "")
	p.Line(terminal.Bold, "%s", title)
	rows := []terminal.Row{{Color: terminal.Bold, Cells: []string{"  APPLICATION", "FIELD", "VALUE", "SET BY", "TEMPLATE", ruleHeading}}}
	for _, kept := range all {
		value, template := terminal.ShowPair(kept.Live, kept.Template)
		rows = append(rows, terminal.Row{Color: color, Cells: []string{
			"  " + kept.Application, kept.Path, value, cmp.Or(strings.Join(kept.Managers, ","), "-"), template, kept.Rule.String(),
		}})
	}
	p.Table(rows)
}

func lines(problems []Problem) []string {
	var all []string
	for _, problem := range problems {
		all = append(all, fmt.Sprintf("%s: %s", problem.ApplicationSet, problem.Message))
	}
	return all
}
