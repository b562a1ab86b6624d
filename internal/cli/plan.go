package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/appset-ext/appset-ext/internal/inspect"
	"github.com/appset-ext/appset-ext/internal/terminal"
)

func newPlan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [-f FILE|DIR|-]...",
		Short: "Show what the controller would write, and what would be lost, held back or stranded",
		Long: `Runs the controller's next pass over every ApplicationSet, as things are or as the files given with
-f would leave them, and shows the writes in place of making them. A file may hold
argocd-cmd-params-cm, Helm values for it, or ApplicationSets.

Exits 1 if the plan has what --fail-on names, 2 if not all could be planned, and otherwise 0.`,
		Example: `  appset-ext plan -n argocd
  appset-ext plan -n argocd -f argocd-cmd-params-cm.yaml -f shop.yaml
  appset-ext plan -n argocd -f teams/shop/ --appset 'shop-*' --prune --fail-on lost,held-back,deletes
  kubectl -n argocd exec -i deploy/argocd-applicationset-controller -- appset-ext plan -f - < values.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	settings := bindClusterFlags(command)
	output := bindOutput(command)
	files := command.Flags().StringArrayP("filename", "f", nil, "Proposed ConfigMap, Helm values or ApplicationSets")
	_ = command.MarkFlagFilename("filename", "yaml", "yml", "json")
	var proposal inspect.Proposal
	command.Flags().Var(&proposal.Sets, "appset", "Plan only the ApplicationSets that match a glob of names, or of namespace/name")
	command.Flags().BoolVar(&proposal.Prune, "prune", false, "Plan the ApplicationSets that the files lack as deleted")
	var gate inspect.Gate
	command.Flags().Var(&gate, "fail-on", "What makes the exit code 1: changes, lost, held-back, stranded, deletes (default changes)")
	_ = command.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(inspect.FindingNames(), cobra.ShellCompDirectiveNoFileComp))

	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: give each file with -f", args[0])
		}
		cluster, err := settings.connect(command)
		if err == nil {
			err = proposal.Read(*files, command.InOrStdin(), cluster.Namespace())
		}
		if err != nil {
			return err
		}
		var progress terminal.Progress
		stop := progress.Show(command.ErrOrStderr())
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
		case gate.Fails(plan):
			return exitOne{}
		default:
			return nil
		}
	}
	return command
}
