package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// standIn has what matters of Argo CD's image, which cannot be pulled everywhere: its entrypoints,
// its user, and the link to its shared binary.
const standIn = `FROM scratch
COPY busybox /bin/
COPY tini-static /usr/bin/tini
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY entrypoint.sh argocd /usr/local/bin/
RUN chmod 755 /usr/local/bin/* && ln -s /usr/local/bin/argocd /usr/local/bin/argocd-applicationset-controller
USER 999
`

// buildImage builds the Dockerfile on the stand-in, and returns the root of a container of it.
func buildImage(t *testing.T) string {
	t.Helper()
	storage, context := lab.TempDir(t), t.TempDir()
	buildah := func(args ...string) string {
		return mustRun(t, "buildah", append([]string{"--storage-driver=vfs", "--root", storage + "/root", "--runroot", storage + "/run"}, args...)...)
	}
	for _, program := range []string{"busybox", "tini-static", lab.Path("bin/appset-ext")} {
		path, err := exec.LookPath(program)
		require.NoError(t, err)
		mustRun(t, "cp", path, lab.ArgoPath("entrypoint.sh"), context)
	}
	lab.WriteFile(t, filepath.Join(context, "argocd"), "the shared binary")
	build := []string{"build", "--isolation=chroot", "--pull-never", "--quiet"}
	buildah(append(build, "-t", "localhost/stand-in", "-f", lab.WriteFile(t, filepath.Join(context, "base"), standIn), context)...)
	buildah(append(build, "-t", "localhost/ours", "--build-arg", "ARGOCD_IMAGE=localhost/stand-in", "-f", lab.Path("Dockerfile"), context)...)
	assert.Equal(t, "999", buildah("inspect", "--format", "{{.OCIv1.Config.User}}", "localhost/ours"))
	return buildah("mount", buildah("from", "--pull-never", "localhost/ours"))
}

// childOf returns the one child of a process.
func childOf(t *testing.T, parent int) *os.Process {
	t.Helper()
	all, err := procfs.AllProcs()
	require.NoError(t, err)
	i := slices.IndexFunc(all, func(p procfs.Proc) bool {
		stat, err := p.Stat()
		return err == nil && stat.PPID == parent
	})
	require.NotEqual(t, -1, i)
	child, err := os.FindProcess(all[i].PID)
	require.NoError(t, err)
	return child
}

func TestTheImageStartsInEveryWay(t *testing.T) {
	need(t, "buildah", "busybox", "tini-static", "unshare", "chroot")
	if os.Geteuid() != 0 {
		t.Skip("it needs root, for chroot")
	}
	argo := install(t)
	root := buildImage(t)
	assert.Equal(t, "the shared binary", lab.ReadFile(t, filepath.Join(root, "usr/local/bin/argocd")))
	mustRun(t, "install", "-m", "644", argo.Kubeconfig(cluster.User(t, argo.ControllerUser())), filepath.Join(root, "kubeconfig"))
	variables := []string{"KUBECONFIG=/kubeconfig", "HOME=/", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}

	// inImage runs a command as the first process of a container with a read-only root.
	inImage := func(user string, command ...string) []string {
		const enter = `mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && user=$1 && shift && exec chroot --userspec="$user" "$0" "$@"`
		return append([]string{"--mount", "--pid", "--fork", "--kill-child", "sh", "-c", enter, root, user}, command...)
	}
	argo.Create(shop)
	for user, command := range map[string][]string{
		"999:999":      {"/usr/bin/tini", "--", "/usr/local/bin/argocd-applicationset-controller"},
		"1000660000:0": {"entrypoint.sh", "argocd-applicationset-controller", "--loglevel", "info", "--logformat", "text"},
	} {
		controller := argo.Start(lab.Launch{Binary: "unshare", Args: inImage(user, command...), Env: variables})
		container := childOf(t, controller.PID()) // it would outlive unshare, as changing the user cancels --kill-child
		t.Cleanup(func() { _ = container.Kill() })
		setTemplate(argo, revision, "as-"+user[:3])
		argo.Await("shop-a", revision, "as-"+user[:3])
		assert.Contains(t, controller.Log(), "appset-ext is starting")
		require.NoError(t, container.Kill())
		controller.Kill()
	}
	explained := lab.Command{Binary: "unshare", Args: inImage("999:999", "appset-ext", "explain", "shop-a"), Env: variables}.Run(t)
	assert.Contains(t, explained.Stdout, "It does not differ from the template.", explained.Stderr)
}
