// Package version tells which build this is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// version is set by release builds, with -ldflags -X.
var version string

// Own returns the version of appset-ext.
func Own() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// ArgoCD returns the version of Argo CD that is built in.
func ArgoCD() string { return argoCD() }

var argoCD = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/argoproj/argo-cd/v3" {
				return module.Version
			}
		}
	}
	return "unknown"
})

// String returns both versions, and the platform.
func String() string {
	return fmt.Sprintf("%s (Argo CD %s, %s, %s/%s)", Own(), ArgoCD(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
