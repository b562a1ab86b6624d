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
	counts := map[string]int{}
	for _, w := range plan.Writes {
		counts[w.Action]++
		w.print(p)
	}
	printSection(p, terminal.Yellow, "ApplicationSets with errors or held updates", lines(plan.Problems))
	printSection(p, terminal.Red, "ApplicationSets that could not be generated"+podHint, lines(plan.NotPlanned))
	plan.printLost(p)

	p.Line(terminal.Plain, "")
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

func (plan *Plan) printLost(p *terminal.Printer) {
	if len(plan.Lost) == 0 {
		return
	}
	p.Line(terminal.Plain, "")
	p.Line(terminal.Bold, "Kept values that would be lost")
	rows := []terminal.Row{{Color: terminal.Bold, Cells: []string{"  APPLICATION", "FIELD", "VALUE", "SET BY", "KEPT NOW BY"}}}
	for _, lost := range plan.Lost {
		value, _ := showPair(lost.Live, nil)
		rows = append(rows, terminal.Row{Color: terminal.Red, Cells: []string{
			"  " + lost.Application, lost.Path, value, cmp.Or(strings.Join(lost.Managers, ","), "-"), lost.Rule.String(),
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
