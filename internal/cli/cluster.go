package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	log "github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/inspect"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// settings are the controller's flags, which the commands that imitate it take too.
type settings struct {
	argoCD *argocd.Options
	rules  *envconfig.Flags
}

func bindSettings(command *cobra.Command) settings {
	return settings{argocd.BindFlags(command), envconfig.BindFlags(command.Flags())}
}

// check reads the rules from flags and variables, and reports every bad setting.
func (s settings) check() (envconfig.Config, error) {
	rules := s.rules.Read(os.Environ())
	_, faults := envconfig.Compile(rules)
	return rules, errors.Join(faults.Err(), s.argoCD.Validate())
}

// bindClusterFlags gives a command all of the controller's flags, and shows the likely ones in its help.
func bindClusterFlags(command *cobra.Command) settings {
	s := bindSettings(command)
	shown := []string{
		"kubeconfig", "context", "namespace", "as", "argocd-repo-server", "repo-server-plaintext",
		"applicationset-namespaces", "enable-progressive-syncs", "policy", "debug",
	}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains(shown, f.Name) && !strings.HasPrefix(f.Name, "ignore-")
	})
	command.Flags().Lookup("namespace").Usage = "Namespace that Argo CD runs in"
	command.Long += "\n\nIt takes all of kubectl's connection flags and the controller's flags. In the controller's pod\nit finds the controller's own."
	return s
}

func (s settings) connect(command *cobra.Command) (*inspect.Cluster, error) {
	inPod, err := adoptControllerFlags(command.Flags())
	if err != nil {
		return nil, err
	}
	rules, err := s.check()
	if err != nil {
		return nil, err
	}
	ctrl.SetLogger(logr.Discard())
	if command.Flags().Changed("debug") && s.argoCD.Bool("debug") {
		log.SetLevel(log.DebugLevel)
	} else {
		klog.SetLogger(logr.Discard())
		log.SetOutput(io.Discard)
		log.SetLevel(log.FatalLevel)
	}
	return inspect.Connect(command.Context(), inspect.Options{ArgoCD: s.argoCD, Rules: rules, InPod: inPod})
}
