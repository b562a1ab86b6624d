package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	argocli "github.com/argoproj/argo-cd/v3/util/cli"
	"github.com/gobwas/glob"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/appset-ext/appset-ext/internal/kept"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A selection is the flags that kept and release share.
type selection struct {
	kubeconfig clientcmd.ClientConfig
	filter     kept.Filter
	filters    *pflag.FlagSet // those that narrow the selection
}

func bindSelection(command *cobra.Command) *selection {
	s := &selection{kubeconfig: argocli.AddKubectlFlagsToSet(command.Flags()), filters: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as"}, f.Name)
	})
	command.Flags().Lookup("namespace").Usage = "Namespace of the Applications"
	command.Flags().BoolVarP(&s.filter.AllNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	command.ValidArgsFunction = completeApplications(s.kubeconfig)

	// A filter that a script left empty would otherwise pick everything.
	text := func(name, shorthand, usage string, set func(string) error) {
		s.filters.FuncP(name, shorthand, usage, func(value string) error {
			if value = strings.TrimSpace(value); value == "" {
				return errors.New("it is empty")
			}
			return set(value)
		})
	}
	text("selector", "l", "Only Applications whose labels match a `selector`", func(value string) (err error) {
		s.filter.Selector = value
		_, err = labels.Parse(value)
		return err
	})
	text("rule", "", "Only what the rule with an `id` keeps", func(value string) error {
		s.filter.Rule = value
		return nil
	})
	text("manager", "", "Only edits whose manager matches a `glob`", func(value string) (err error) {
		s.filter.Manager, err = glob.Compile(value)
		return err
	})
	text("path", "", "Only fields at or beneath a `pointer`", func(value string) error {
		paths, faults := globalignore.CompilePointers("", []string{value})
		if s.filter.Paths = append(s.filter.Paths, paths...); faults != nil {
			return faults
		}
		return nil
	})
	text("older-than", "", "Only edits older than a `duration`, such as 12h or 7d", func(value string) (err error) {
		s.filter.OlderThan, err = envconfig.ParseDuration(value)
		return err
	})
	s.filters.Var(&s.filter.Set, "appset", "Only Applications of the ApplicationSets that match a glob of names, or of namespace/name")
	s.filters.BoolVar(&s.filter.Stranded, "stranded", false, "Only edits whose rule has gone")
	s.filters.BoolVar(&s.filter.HeldBack, "held-back", false, "Only fields that hold a change of the template back")
	command.Flags().AddFlagSet(s.filters)
	return s
}

// narrows reports whether any filter is in effect.
func (s *selection) narrows() (narrows bool) {
	s.filters.VisitAll(func(f *pflag.Flag) {
		narrows = narrows || f.Changed && (f.Value.Type() != "bool" || f.Value.String() == "true")
	})
	return narrows
}

func (s *selection) list(command *cobra.Command, applications []string) (*kept.Cluster, *kept.List, error) {
	if slices.ContainsFunc(applications, func(name string) bool { return name == "" || strings.HasSuffix(name, "/") }) {
		return nil, nil, errors.New("the name of an Application is empty")
	}
	namespace, _, err := s.kubeconfig.Namespace()
	if err != nil {
		return nil, nil, err
	}
	config, err := s.kubeconfig.ClientConfig()
	if err != nil {
		return nil, nil, err
	}
	cluster, err := kept.Connect(config, namespace)
	if err != nil {
		return nil, nil, err
	}
	s.filter.Applications = applications
	list, err := cluster.List(command.Context(), s.filter)
	return cluster, list, err
}

func newKept() *cobra.Command {
	command := &cobra.Command{
		Use:   "kept [[NAMESPACE/]APPLICATION...]",
		Short: "List what is kept: which field, by whom, since when, and under which rule",
		Long:  "Lists the entries of the Applications' ledgers. It needs only the right to list Applications.",
		Example: `  appset-ext kept -n argocd
  appset-ext kept -A --older-than 7d
  appset-ext kept --appset 'shop-*' --held-back -o json`,
	}
	selection, output := bindSelection(command), bindOutput(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		_, list, err := selection.list(command, args)
		if err != nil {
			return err
		}
		return output.print(command, list)
	}
	return command
}

func newRelease() *cobra.Command {
	command := &cobra.Command{
		Use:   "release [[NAMESPACE/]APPLICATION...]",
		Short: "Hand kept fields back to the template",
		Long: `Asks the controller to give the fields that kept would list back to the template, and waits for it.
It needs the rights to list and to patch Applications.

Exits 0 if all were released, 1 if some were not, and 2 if it could not run.`,
		Example: `  appset-ext release shop-prod -n argocd
  appset-ext release --rule on-call --older-than 7d --dry-run
  appset-ext release -A --stranded`,
	}
	selection, output := bindSelection(command), bindOutput(command)
	all := command.Flags().Bool("all", false, "Release everything, with no name or filter")
	dryRun := command.Flags().Bool("dry-run", false, "Only say what would be released")
	timeout := command.Flags().Duration("timeout", 30*time.Second, "Stop waiting once the controller has released nothing for this long")

	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 && !selection.narrows() && !*all {
			return errors.New("name an Application, give a filter, or say --all")
		}
		var progress terminal.Progress
		stop := progress.Show(command.ErrOrStderr())
		cluster, list, err := selection.list(command, args)
		var release *kept.Release
		if err == nil && *dryRun {
			release = kept.DryRun(list)
		} else if err == nil {
			release, err = cluster.Release(command.Context(), list, *timeout, &progress)
		}
		stop()
		if err == nil {
			err = output.print(command, release)
		}
		if err == nil && len(release.NotReleased) > 0 {
			return exitOne{fmt.Errorf("%s not released", terminal.Count(len(release.NotReleased), "Application"))}
		}
		return err
	}
	return command
}
