package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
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
	command.ValidArgsFunction = settings.completeApplication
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

func (s settings) completeApplication(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	connection, err := s.argoCD.Connection()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	client, err := metadata.NewForConfig(connection.Config)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	ctx, cancel := context.WithTimeout(command.Context(), 5*time.Second)
	defer cancel()
	list, err := client.Resource(v1alpha1.SchemeGroupVersion.WithResource(application.ApplicationPlural)).
		Namespace(connection.Namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []string
	for _, app := range list.Items {
		if strings.HasPrefix(app.Name, typed) {
			names = append(names, app.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
