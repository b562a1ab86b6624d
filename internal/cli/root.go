// Package cli defines the commands and their exit codes.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/appset-ext/appset-ext/internal/controller"
	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/internal/version"
)

// exitOne ends a command with exit code 1: it ran, and found faults or changes, or the controller
// failed. Every other error means that the command could not run, and exits 2.
type exitOne struct{ cause error }

func (e exitOne) Error() string { return fmt.Sprint(e.cause) }

// Main runs the command line, and returns the exit code.
func Main() int { return execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr) }

func execute(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	code := 2
	if one, ok := errors.AsType[exitOne](err); ok {
		code, err = 1, one.cause
	} else if err == nil {
		code = 0
	}
	if err != nil {
		fmt.Fprintln(stderr, "appset-ext:", terminal.EscapeLines(err.Error()))
	}
	return code
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "appset-ext",
		Short: "Argo CD's ApplicationSet controller, with global ignore rules",
		Long: `With no subcommand, appset-ext is the ApplicationSet controller. It takes all the flags and
variables of Argo CD's own, and reads ignore rules from argocd-cmd-params-cm and the --ignore-* flags.`,
		Example: `  # Keep every change to the sync policy, and whatever Kargo writes
  appset-ext --ignore-json-pointers /spec/syncPolicy --ignore-managed-fields-managers kargo`,
		Version:       version.String(),
		Args:          rootArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("appset-ext {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	settings := bindSettings(root)
	options := controller.Options{ArgoCD: settings.argoCD}
	root.Flags().StringVar(&options.LeaseNamespace, "leader-election-namespace", "",
		"Namespace of the leader election lease (default: the pod's, or outside a pod the controller's)")

	root.RunE = func(*cobra.Command, []string) (err error) {
		if options.Rules, err = settings.check(); err != nil {
			return err
		}
		ctx := signals.SetupSignalHandler()
		if err := controller.Run(ctx, options); err != nil && ctx.Err() == nil {
			return exitOne{err}
		}
		return nil
	}
	root.AddCommand(newValidate(), newExplain(), newPlan(), newKept(), newRelease())
	return root
}

// rootArgs lets "--flag true" through, which means the same to Argo CD's controller as it seems to.
func rootArgs(command *cobra.Command, args []string) error {
	for _, arg := range args {
		switch arg {
		case "true":
		case "false":
			return errors.New(`a stray "false" would leave the flag before it on: write --flag=false`)
		default:
			var names []string
			for _, sub := range command.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("unknown command %q: %s", arg, suggest.Fix(arg, names))
		}
	}
	return nil
}
