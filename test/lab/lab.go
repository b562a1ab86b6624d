// Package lab runs controllers as black boxes on a real etcd and kube-apiserver, on loopback and
// under Argo CD's own Role. The tests, the demo and the benchmark share it.
package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// T is the part of testing.T that the lab needs.
type T interface {
	require.TestingT
	Helper()
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Context() context.Context
}

// Main runs a program that uses the lab, and cleans up after it, on Ctrl-C too. It returns the exit code.
func Main(run func(T)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	p := &program{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(p.cleanups) {
				cleanup()
			}
		}()
		run(p)
	}()
	<-done
	if p.failed.Load() {
		return 1
	}
	return 0
}

type program struct {
	ctx      context.Context //nolint:containedctx // as testing.T has one
	cleanups []func()
	failed   atomic.Bool
}

func (p *program) Helper()                  {}
func (p *program) Cleanup(f func())         { p.cleanups = append(p.cleanups, f) }
func (p *program) Failed() bool             { return p.failed.Load() && p.ctx.Err() == nil }
func (p *program) Context() context.Context { return p.ctx }
func (p *program) FailNow()                 { runtime.Goexit() }

func (p *program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p *program) Errorf(format string, args ...any) {
	if p.failed.Store(true); p.ctx.Err() == nil {
		p.Logf(format, args...)
	}
}

// Eventually waits until check returns nil, and fails with its last error if that takes too long.
func Eventually(t T, patience time.Duration, check func() error) {
	t.Helper()
	Poll(t, patience, 25*time.Millisecond, check)
}

// Poll is Eventually with a given pause between checks.
func Poll(t T, patience, pause time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(patience); ; time.Sleep(pause) {
		err := check()
		if err == nil {
			return
		} else if time.Now().After(end) || t.Context().Err() != nil {
			require.NoError(t, err, "after waiting for %s", patience)
		}
	}
}

// Patience is how long to wait for what should take a moment, on a machine that is very busy.
const Patience = 90 * time.Second

func goOutput(args ...string) string {
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		panic(fmt.Sprintf("go %s: %v", strings.Join(args, " "), err))
	}
	return strings.TrimSpace(string(out))
}

var (
	root    = sync.OnceValue(func() string { return filepath.Dir(goOutput("env", "GOMOD")) })
	argoDir = sync.OnceValue(func() string { return goOutput("list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3") })
)

// Path returns a path in this repository.
func Path(path string) string { return filepath.Join(root(), path) }

// ArgoPath returns a path in the Argo CD module.
func ArgoPath(path string) string { return filepath.Join(argoDir(), path) }

// Ours returns the binary under test.
func Ours() string { return cmp.Or(os.Getenv("APPSET_EXT_BINARY"), Path("bin/appset-ext")) }

// Stock returns Argo CD's own controller.
func Stock() string { return Path("bin/stock/argocd-applicationset-controller") }

// TempDir returns a directory that is removed at the end.
func TempDir(t T) string {
	dir, err := os.MkdirTemp("", "appset-ext-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// ReadFile returns a file's text.
func ReadFile(t T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// WriteFile writes a file, with its directory, and returns its path.
func WriteFile(t T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
