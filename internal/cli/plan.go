package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/appset-ext/appset-ext/internal/inspect"
	"github.com/appset-ext/appset-ext/internal/terminal"
)

func newPlan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [-f FILE|DIR|-]...",
		Short: "Show what the controller would write, and which kept values would be lost",
		Long: `Runs the controller's next pass over every ApplicationSet, as things are or as the files given with
-f would leave them, and shows the writes in place of making them. A file may hold
argocd-cmd-params-cm, Helm values for it, or ApplicationSets.

Exits 0 if nothing would be written, 1 if something would, and 2 if not all could be planned.`,
		Example: `  appset-ext plan -n argocd
  appset-ext plan -n argocd -f argocd-cmd-params-cm.yaml -f shop.yaml
  kubectl -n argocd exec -i deploy/argocd-applicationset-controller -- appset-ext plan -f - < values.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	settings := bindClusterFlags(command)
	output := bindOutput(command)
	files := command.Flags().StringArrayP("filename", "f", nil, "Proposed ConfigMap, Helm values or ApplicationSets")
	_ = command.MarkFlagFilename("filename", "yaml", "yml", "json")

	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: give each file with -f", args[0])
		}
		proposal, err := inspect.ReadProposal(*files, command.InOrStdin())
		if err != nil {
			return err
		}
		cluster, err := settings.connect(command)
		if err != nil {
			return err
		}
		var progress inspect.Progress
		stop := showProgress(command.ErrOrStderr(), &progress)
		plan, err := cluster.Plan(command.Context(), proposal, &progress)
		stop()
		if err == nil {
			err = output.print(command, plan)
		}
		switch {
		case err != nil:
			return err
		case len(plan.NotPlanned) > 0:
			return fmt.Errorf("the plan leaves out %s", terminal.Count(len(plan.NotPlanned), "ApplicationSet"))
		case len(plan.Writes) > 0:
			return exitOne{}
		default:
			return nil
		}
	}
	return command
}

// showProgress says nothing of a short run. On a terminal it rewrites one line, and clears it at the end.
func showProgress(w io.Writer, progress *inspect.Progress) (stop func()) {
	format, end, ticker := "%s\n", "", time.NewTicker(2*time.Second)
	if terminal.Is(w) {
		format, end = "\r\x1b[K%s", "\r\x1b[K"
		ticker.Reset(500 * time.Millisecond)
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				line := "reading the cluster"
				if total := progress.Total.Load(); total > 0 {
					line = fmt.Sprintf("planned %d of %d ApplicationSets", progress.Done.Load(), total)
				}
				fmt.Fprintf(w, format, line)
			}
		}
	}()
	return func() {
		done <- struct{}{}
		ticker.Stop()
		fmt.Fprint(w, end)
	}
}
