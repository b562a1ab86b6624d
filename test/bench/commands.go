package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// timeCommands returns a table row with the wall time of each command on a fleet that is at rest.
// It ends with all edits released.
func (f *fleet) timeCommands(argo *lab.Namespace) string {
	t, dir := argo.T, lab.TempDir(argo.T)
	for _, object := range append(argo.List(lab.ApplicationSet), argo.List(lab.Application)...) {
		delete(object.Object, "status")
		object.SetManagedFields(nil)
		lab.WriteFile(t, filepath.Join(dir, "fleet", object.GetKind()+"-"+object.GetName()+".json"), lab.JSON(object.Object))
	}
	noRules := lab.WriteFile(t, filepath.Join(dir, "none.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}}")

	f.giveRules(argo, lab.Ours())
	defer f.startOurs(argo).Kill()

	row := []string{f.title()}
	kubeconfig := []string{"KUBECONFIG=" + argo.Kubeconfig(argo.Cluster.Config)}
	for _, command := range []lab.Command{
		{Args: []string{"validate", filepath.Join(dir, "fleet")}},
		{Args: []string{"explain", f.appName(0, 0)}},
		{Args: []string{"plan"}},
		{Args: []string{"plan", "-f", noRules}},
		{Args: []string{"kept"}},
		{Binary: "kubectl", Args: []string{"get", "applications", "--cache-dir", dir}},
		{Args: []string{"release", f.appName(0, 0)}},
		{Args: []string{"release", "--all"}},
	} {
		if _, err := exec.LookPath(cmp.Or(command.Binary, lab.Ours())); err != nil {
			row = append(row, "not installed")
			continue
		}
		command.Env = kubeconfig
		start := time.Now()
		outcome := command.Run(t)
		row = append(row, fmt.Sprintf("%.2f s", time.Since(start).Seconds()))
		require.Zero(t, outcome.Code, "%v: %s", command.Args, outcome.Stderr)
	}
	return "| " + strings.Join(row, " | ") + " |"
}
