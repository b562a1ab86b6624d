package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// adoptControllerFlags gives a command that runs in the controller's pod the controller's flags,
// but for those that it was given itself. It has the same variables already.
func adoptControllerFlags(flags *pflag.FlagSet) (found bool, err error) {
	if slices.ContainsFunc([]string{"kubeconfig", "context", "cluster", "server"}, flags.Changed) {
		return false, nil // it is asking about some other cluster
	}
	args, found := controllerArgs()
	given := map[string]bool{"debug": true}
	flags.Visit(func(f *pflag.Flag) { given[f.Name] = true })
	return found, newRoot().Flags().ParseAll(args, func(f *pflag.Flag, value string) error {
		if given[f.Name] || flags.Lookup(f.Name) == nil {
			return nil
		}
		return flags.Set(f.Name, value)
	})
}

// controllerArgs looks for a process of this program, in this pod, that runs with no subcommand.
func controllerArgs() ([]string, bool) {
	const inPodVariable = "KUBERNETES_SERVICE_HOST"
	self, err := os.Stat("/proc/self/exe")
	if err != nil || os.Getenv(inPodVariable) == "" {
		return nil, false
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if program, err := os.Stat(process + "/exe"); err != nil || !os.SameFile(self, program) {
			continue
		}
		args := readStrings(process + "/cmdline")
		if len(args) == 0 || !slices.Contains(readStrings(process+"/environ"), inPodVariable+"="+os.Getenv(inPodVariable)) {
			continue
		}
		root := newRoot()
		if command, _, err := root.Find(args[1:]); err == nil && command == root &&
			root.ParseFlags(args[1:]) == nil && root.ValidateArgs(root.Flags().Args()) == nil {
			return args[1:], true
		}
	}
	return nil, false
}

// readStrings returns nothing for a process that has ended.
func readStrings(path string) []string {
	text, _ := os.ReadFile(path)
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}
