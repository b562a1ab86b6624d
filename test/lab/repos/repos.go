// Package repos serves Git repositories, and runs Argo CD's repo server, both on loopback.
package repos

import (
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	repocache "github.com/argoproj/argo-cd/v3/reposerver/cache"
	"github.com/argoproj/argo-cd/v3/reposerver/metrics"
	reposervice "github.com/argoproj/argo-cd/v3/reposerver/repository"
	"github.com/argoproj/argo-cd/v3/util/cache"
	argocli "github.com/argoproj/argo-cd/v3/util/cli"
	"github.com/argoproj/argo-cd/v3/util/git"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A Repository is served until the end. Its branch is main.
type Repository struct {
	URL string
	// Dir is its work tree.
	Dir string

	t lab.T
}

// New returns a repository that has no commit yet.
func New(t lab.T) *Repository {
	t.Helper()
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	root := lab.TempDir(t)
	server := httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	t.Cleanup(server.Close)
	r := &Repository{server.URL + "/shop", filepath.Join(root, "shop"), t}
	lab.WriteFile(t, filepath.Join(r.Dir, "README"), "")
	r.git("init", "--initial-branch=main")
	return r
}

func (r *Repository) git(args ...string) {
	r.t.Helper()
	outcome := lab.Command{
		Binary: "git", Args: append([]string{"-C", r.Dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...),
		Env: []string{"GIT_CONFIG_GLOBAL=/dev/null"},
	}.Run(r.t)
	require.Zero(r.t, outcome.Code, outcome.Stderr)
}

// Commit writes files, given by their paths, and commits them.
func (r *Repository) Commit(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		lab.WriteFile(r.t, filepath.Join(r.Dir, name), text)
	}
	r.git("add", ".")
	r.git("commit", "--message=change")
}

// StartServer starts Argo CD's repo server on loopback, and returns the flags that point at it.
func StartServer(t lab.T) []string {
	t.Helper()
	argocli.SetLogLevel("fatal")
	service := reposervice.NewService(metrics.NewMetricsServer(),
		repocache.NewCache(cache.NewCache(cache.NewInMemoryCache(time.Hour)), time.Hour, time.Hour, 10*time.Second),
		reposervice.RepoServerInitConstants{}, git.NoopCredsStore{}, lab.TempDir(t))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	apiclient.RegisterRepoServerServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.GracefulStop)
	return []string{"--argocd-repo-server=" + listener.Addr().String(), "--repo-server-plaintext"}
}
