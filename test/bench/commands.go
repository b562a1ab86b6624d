package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// timeCommands returns a table row with the wall time of each command on a fleet that is at rest.
func (f *fleet) timeCommands(argo *lab.Namespace) string {
	t, dir := argo.T, lab.TempDir(argo.T)
	for _, object := range append(argo.List(lab.ApplicationSet), argo.List(lab.Application)...) {
		delete(object.Object, "status")
		object.SetManagedFields(nil)
		lab.WriteFile(t, filepath.Join(dir, "fleet", object.GetKind()+"-"+object.GetName()+".json"), lab.JSON(object.Object))
	}
	noRules := lab.WriteFile(t, filepath.Join(dir, "none.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}}")

	row := []string{f.title()}
	for _, c := range []struct {
		code int
		args []string
	}{
		{0, []string{"validate", filepath.Join(dir, "fleet")}},
		{0, []string{"explain", f.appName(0, 0)}},
		{0, []string{"plan"}},
		{1, []string{"plan", "-f", noRules}},
	} {
		start := time.Now()
		outcome := argo.CLI(c.args...)
		row = append(row, fmt.Sprintf("%.2f s", time.Since(start).Seconds()))
		require.Equal(t, c.code, outcome.Code, "%v: %s", c.args, outcome.Stderr)
	}
	return "| " + strings.Join(row, " | ") + " |"
}
