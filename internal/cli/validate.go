package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/appset-ext/appset-ext/internal/validate"
)

func newValidate() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate FILE|DIR|-...",
		Short: "Check ignore rules in files, without a cluster",
		Long: `Checks argocd-cmd-params-cm, the operator's ArgoCD resource, ApplicationSets and Applications, in
YAML or JSON. It also finds them in patches, in Helm values, and in strings that hold YAML.
Other documents, and the templates of Helm and other tools, are passed over.

Exits 0 if there is no fault (warnings aside), 1 if there is one, and 2 if it could not run.`,
		Example: `  appset-ext validate argocd-cmd-params-cm.yaml applicationsets/
  kustomize build overlays/prod | appset-ext validate -
  kubectl -n argocd get configmaps,applicationsets,applications -o yaml | appset-ext validate -`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	output := bindOutput(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name a file or a directory, or - for standard input")
		}
		report, err := validate.Run(paths, command.InOrStdin())
		if err = errors.Join(err, output.print(command, report)); err == nil && report.Errors > 0 {
			return exitOne{}
		}
		return err
	}
	return command
}
