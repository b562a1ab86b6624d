package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// A Launch says how to start a controller.
type Launch struct {
	// Binary is ours, if empty.
	Binary string
	Args   []string
	Env    []string
	// As holds the credentials, if not those of ControllerUser.
	As *rest.Config
	// Standby does not wait for the controller to lead.
	Standby bool
}

// A Controller is a running ApplicationSet controller.
type Controller struct {
	// Webhook is the URL that takes Git webhooks.
	Webhook string

	t       T
	process *exec.Cmd
	exited  chan struct{}
	metrics string
	log     string
}

// Start starts a controller of the namespace, with every address on loopback. It is killed at the end.
func (n *Namespace) Start(launch Launch) *Controller {
	t := n.T
	t.Helper()
	if launch.As == nil {
		launch.As = n.Cluster.User(t, n.ControllerUser())
	}
	metrics, webhook := FreeAddress(), FreeAddress()
	c := &Controller{
		t: t, exited: make(chan struct{}), log: filepath.Join(TempDir(t), "log"),
		metrics: "http://" + metrics + "/metrics", Webhook: "http://" + webhook + "/api/webhook",
	}
	log, err := os.Create(c.log)
	require.NoError(t, err)
	defer log.Close()

	c.process = exec.Command(cmp.Or(launch.Binary, Ours()), slices.Concat(launch.Args,
		[]string{"--metrics-addr=" + metrics, "--webhook-addr=" + webhook, "--probe-addr=" + FreeAddress()})...)
	c.process.Env = Environ(append([]string{"KUBECONFIG=" + n.Kubeconfig(launch.As)}, launch.Env...)...)
	c.process.Stdout, c.process.Stderr = log, log
	require.NoError(t, c.process.Start())
	go func() {
		_ = c.process.Wait()
		close(c.exited)
	}()
	t.Cleanup(c.finish)

	Eventually(t, Patience, func() error {
		select {
		case <-c.exited:
			require.Fail(t, "the controller exited", c.Log())
		default:
		}
		text, err := c.scrape()
		if err == nil && !launch.Standby && !strings.Contains(string(text), `controller_runtime_max_concurrent_reconciles{controller="applicationset"}`) {
			return errors.New("the controller has not started")
		}
		return err
	})
	return c
}

func (c *Controller) finish() {
	const shown = 4000
	c.Kill()
	log := c.Log()
	if _, report, raced := strings.Cut(log, "WARNING: DATA RACE"); raced {
		c.t.Errorf("data race: %s", report[:min(len(report), 2*shown)])
	} else if c.t.Failed() {
		c.t.Logf("the end of the controller's log:\n%s", log[max(0, len(log)-shown):])
	}
}

// Kill ends the controller at once, as kill -9 does.
func (c *Controller) Kill() { c.Stop(os.Kill) }

// Stop sends a signal, and returns the exit code.
func (c *Controller) Stop(signal os.Signal) int {
	_ = c.process.Process.Signal(signal) // it may have ended already
	<-c.exited
	return c.process.ProcessState.ExitCode()
}

// PID returns the process id.
func (c *Controller) PID() int { return c.process.Process.Pid }

// Log returns all that the controller has logged.
func (c *Controller) Log() string {
	text, _ := os.ReadFile(c.log) // ours, and there until the end
	return string(text)
}

// Metrics are one scrape.
type Metrics string

func (c *Controller) scrape() (Metrics, error) {
	response, err := http.Get(c.metrics)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Metrics(text), err
}

// Metrics scrapes the controller.
func (c *Controller) Metrics() Metrics {
	c.t.Helper()
	text, err := c.scrape()
	require.NoError(c.t, err)
	return text
}

// Sum adds up the series of a metric that have all the labels, each given as name="value".
func (m Metrics) Sum(name string, labels ...string) float64 {
	sum := 0.0
	for line := range strings.Lines(string(m)) {
		rest, ok := strings.CutPrefix(line, name)
		if ok && (rest[0] == '{' || rest[0] == ' ') && !slices.ContainsFunc(labels, func(l string) bool { return !strings.Contains(rest, l) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(rest[strings.LastIndex(rest, " "):]), 64)
			sum += value
		}
	}
	return sum
}

// AwaitMetric waits for Sum to have a value.
func (c *Controller) AwaitMetric(want float64, name string, labels ...string) {
	c.t.Helper()
	Eventually(c.t, Patience, func() error {
		if got := c.Metrics().Sum(name, labels...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}

// Passes counts the passes that have ended.
func (m Metrics) Passes() int {
	return int(m.Sum("controller_runtime_reconcile_total", `controller="applicationset"`))
}

// Busy reports whether any work is queued or under way.
func (m Metrics) Busy() bool {
	return m.Sum("workqueue_depth")+m.Sum("controller_runtime_active_workers") > 0
}

// Settle waits until at least so many passes have ended and the controller has had nothing to do
// for a moment.
func (c *Controller) Settle(passes int) {
	c.t.Helper()
	const pause, patience = 150 * time.Millisecond, 20 * time.Minute
	last := -1
	Poll(c.t, patience, pause, func() error {
		m := c.Metrics()
		done := int(m.Sum("controller_runtime_reconcile_total"))
		switch {
		case m.Passes() < passes || m.Busy():
			last = -1
		case done == last:
			return nil
		default:
			last = done
		}
		return errors.New("the controller does not come to rest")
	})
}
