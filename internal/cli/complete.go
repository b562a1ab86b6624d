package cli

import (
	"context"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/clientcmd"
)

// completeApplications completes the names of Applications in the shell.
func completeApplications(kubeconfig clientcmd.ClientConfig) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		namespace, _, namespaceErr := kubeconfig.Namespace()
		config, err := kubeconfig.ClientConfig()
		if err != nil || namespaceErr != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		client, err := metadata.NewForConfig(config)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		ctx, cancel := context.WithTimeout(command.Context(), 5*time.Second)
		defer cancel()
		list, err := client.Resource(v1alpha1.SchemeGroupVersion.WithResource(application.ApplicationPlural)).
			Namespace(namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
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
}
