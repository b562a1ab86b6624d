// Command stock is Argo CD's own ApplicationSet controller, the baseline of every comparison.
package main

import (
	"os"

	command "github.com/argoproj/argo-cd/v3/cmd/argocd-applicationset-controller/commands"
)

func main() {
	if command.NewCommand().Execute() != nil {
		os.Exit(1)
	}
}
