package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newExplain() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain [NAMESPACE/]APPLICATION",
		Short: "Show what is kept and reverted in one Application, and why",
		Long: `Lists each field in which an Application differs from its ApplicationSet's template: both values,
who set the live one, and whether a rule keeps it. Also lists the rules in scope that select
nothing, and those that are excepted. It writes nothing.`,
		Example: `  appset-ext explain shop-prod -n argocd
  kubectl -n argocd exec deploy/argocd-applicationset-controller -- appset-ext explain shop-prod -o json`,
	}
	settings := bindClusterFlags(command)
	output := bindOutput(command)
	command.ValidArgsFunction = completeApplications(settings.argoCD.Kubeconfig())
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("name one Application")
		}
		cluster, err := settings.connect(command)
		if err != nil {
			return err
		}
		explanation, err := cluster.Explain(command.Context(), args[0])
		if err != nil {
			return err
		}
		return output.print(command, explanation)
	}
	return command
}
