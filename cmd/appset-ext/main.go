// Command appset-ext is Argo CD's ApplicationSet controller with global ignore rules.
package main

import (
	"os"

	"github.com/appset-ext/appset-ext/internal/cli"
)

func main() { os.Exit(cli.Main()) }
