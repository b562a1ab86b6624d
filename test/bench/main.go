// Command bench measures appset-ext and Argo CD's own controller as black boxes, one after the
// other on the same objects, and prints the ratios. It needs Linux.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/appset-ext/appset-ext/test/lab"
)

const (
	rollingSync   = `strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [prod]}]}]}}`
	templatePatch = `templatePatch: "metadata: {annotations: {example.com/upper: '{{ upper .name }}'}}"`
)

// fleets returns all fleets, where n is the number of Applications in the main one.
func fleets(n int) []*fleet {
	usual := []work{pass, rollout}
	return []*fleet{
		{name: "rules", sets: 1, apps: n, rules: true, works: []work{pass.aim(65), keptEdits.aim(75), repair.aim(100), rollout.aim(20)}},
		{name: "no rules", sets: 1, apps: n, works: []work{pass.aim(6), rollout}},
		{name: "no rules or Go templates", sets: 1, apps: n, plain: true, works: []work{pass.aim(1.5), repair, rollout}},
		{name: "large", sets: n / 10, apps: 100, rules: true, works: []work{restart.aim(23), memory.aim(5), pass.aim(20)}},
		{name: "large, in one set", sets: 1, apps: 10 * n, rules: true, works: []work{pass.aim(20)}},
		{name: "matrix", sets: 1, apps: n, rules: true, generator: "matrix", works: usual},
		{name: "clusters", sets: 5, apps: n / 5, plain: true, generator: "clusters", works: usual},
		{name: "templatePatch", sets: 1, apps: n, plain: true, extra: strings.ReplaceAll(templatePatch, " upper ", ""), works: usual},
		{name: "templatePatch, rules", sets: 1, apps: n, rules: true, extra: templatePatch, works: usual},
		{name: "manager rule", sets: 1, apps: n, rules: true, manager: true, works: usual},
		{name: "jq over status", sets: 1, apps: n, rules: true, statusJQ: true, works: usual},
		{name: "RollingSync", sets: 1, apps: n, plain: true, extra: rollingSync, works: usual},
		{name: "1,000-key valuesObject", sets: 1, apps: n / 5, rules: true, manager: true, values: 1000, works: usual},
		{name: "tiny sets", sets: 2 * n, apps: 1, plain: true, works: []work{restart, memory, pass.aim(6), rollout}},
		{name: "a cluster for each set", sets: n / 2, apps: 1, plain: true, generator: "one cluster", works: []work{secretChange.aim(25)}},
		{name: "small", sets: 1, apps: 20, rules: true, works: []work{restart, memory, pass, repair}},
	}
}

func (f *fleet) title() string { return fmt.Sprintf("%s (%d × %d)", f.name, f.sets, f.apps) }

func main() {
	size := flag.String("size", "quick", "quick, or full")
	only := flag.String("only", "", "run only the fleets whose name matches this regular expression")
	flag.Parse()
	n, ok := map[string]int{"quick": 200, "full": 1000}[*size]
	if !ok {
		fmt.Fprintln(os.Stderr, "the size is quick or full")
		os.Exit(2)
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}

	fmt.Println("| Fleet (sets × Applications) | Work | Stock | appset-ext | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
	var commands []string
	passes := map[string]float64{}
	for _, f := range fleets(n) {
		if !wanted.MatchString(f.name) {
			continue
		}
		// Each fleet has a control plane of its own, so that none pays for the objects of another.
		if code := lab.Main(func(t lab.T) {
			argo := lab.Start(t).InstallArgoCD(t, "argocd")
			f.build(argo)
			ours := f.measure(argo, lab.Ours(), "ours", n/5)
			if f.name == "small" || f.name == "rules" || f.name == "large" {
				commands = append(commands, f.timeCommands(argo))
			}
			stock := f.measure(argo, lab.Stock(), "stock", n/5)
			for i, w := range f.works {
				ratio := stock[i] / ours[i]
				fmt.Printf("| %s | %s | %s | %s | %.1f× | %s |\n", f.title(), w.name, w.figure(stock[i]), w.figure(ours[i]), ratio, w.verdict(ratio, *size))
				if w.name == pass.name {
					passes[f.name] = ours[i]
				}
			}
		}); code != 0 {
			os.Exit(code)
		}
	}

	for _, large := range []string{"large", "large, in one set"} {
		if passes["rules"] > 0 && passes[large] > 0 {
			fmt.Printf("\nA pass over %q costs %.1f times one over \"rules\", for ten times the Applications (target: at most 12).\n", large, passes[large]/passes["rules"])
		}
	}
	if commands != nil {
		fmt.Println("\n| Fleet | validate | explain | plan | plan -f, dropping all rules | kept | kubectl get applications |\n|---|--:|--:|--:|--:|--:|--:|\n" + strings.Join(commands, "\n"))
	}
}

// verdict holds a ratio against its target. At the quick size, fixed costs weigh more, so only
// being slower than stock is marked.
func (w work) verdict(ratio float64, size string) string {
	text := fmt.Sprintf("%g×", w.target)
	if ratio < 1 || size == "full" && ratio < w.target {
		text += " MISSED"
	}
	return text
}

func (w work) figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f %s", value, w.unit)
	}
	return fmt.Sprintf("%.3g %s", value, w.unit)
}
