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

var (
	size = flag.String("size", "quick", "quick, or full")
	only = flag.String("only", "", "run only the fleets whose name matches this regular expression")
	stay = flag.Bool("stay", false, "measure nothing, and leave the first fleet up until Ctrl-C, to profile a controller on it")
)

func main() {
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
	for _, f := range fleets(n) {
		if !wanted.MatchString(f.name) {
			continue
		}
		// Each fleet has a control plane of its own, so that none pays for the objects of another.
		code := lab.Main(func(t lab.T) {
			argo := lab.Start(t).InstallArgoCD(t, "argocd")
			if f.build(argo); *stay {
				fmt.Println("export KUBECONFIG=" + argo.Kubeconfig(argo.Cluster.Config))
				<-t.Context().Done()
				return
			}
			if f.compare(argo, n/5); f.commands {
				commands = append(commands, f.timeCommands(argo))
			}
		})
		if code != 0 || *stay {
			os.Exit(code)
		}
	}
	if commands != nil {
		fmt.Println("\n| Fleet | validate | explain | plan | plan -f, dropping all rules | kept | kubectl get applications | release, one | release --all |\n" +
			"|---|--:|--:|--:|--:|--:|--:|--:|--:|\n" + strings.Join(commands, "\n"))
	}
}

// compare prints a row for each work of a fleet that is built.
func (f *fleet) compare(argo *lab.Namespace, edits int) {
	ours := f.measure(argo, lab.Ours(), "ours", edits)
	if f.alone {
		for i, w := range f.works {
			fmt.Printf("| %s | %s | | %s | | |\n", f.title(), w.name, w.figure(ours[i]))
		}
		return
	}
	stock := f.measure(argo, lab.Stock(), "stock", edits)
	for i, w := range f.works {
		ratio := stock[i] / ours[i]
		fmt.Printf("| %s | %s | %s | %s | %.1f× | %s |\n", f.title(), w.name, w.figure(stock[i]), w.figure(ours[i]), ratio, w.verdict(ratio))
	}
}

// verdict holds a ratio against its target. At the quick size, fixed costs weigh more, so only
// being slower than stock is marked.
func (w work) verdict(ratio float64) string {
	text := fmt.Sprintf("%g×", w.target)
	if ratio < 1 || *size == "full" && ratio < w.target {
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
