package test

import (
	"fmt"
	"net/http"
	"path"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A rollout is a fleet in which an updater has set each Application's tag, and whose chart is to be upgraded.
type rollout struct {
	t     *testing.T
	argo  *lab.Namespace
	tap   *lab.Tap
	names []string
}

var trustUpdater = params{"managedFieldsManagers": "updater"}

func newRollout(t *testing.T, argo *lab.Namespace, args ...string) (*rollout, *lab.Controller) {
	t.Helper()
	r := &rollout{t: t, argo: argo, tap: argo.Tap(), names: numbered(20)}
	argo.SetParams(trustUpdater)
	argo.Create(merged(t, shop, onChart, generating(r.names...)))
	controller := r.start(args...)
	for _, name := range r.names {
		argo.Await("shop-" + name)
		argo.Patch(lab.Application, "shop-"+name, "updater", put(tag, name))
	}
	r.finish("1.0.1", func() { r.upgrade("1.0.1") }) // from here on, only the ledger knows of the edits
	return r, controller
}

func (r *rollout) start(args ...string) *lab.Controller {
	return r.argo.Start(lab.Launch{As: r.tap.Config, Args: args})
}

func (r *rollout) upgrade(version string) { setTemplate(r.argo, chartVersion, version) }

// upgradeUntilHalfway moves to 2.0.0, and returns when half of the writes are made. The next one waits for resume.
func (r *rollout) upgradeUntilHalfway() (resume func()) {
	var writes atomic.Int64
	halfway, resumed := make(chan struct{}), make(chan struct{})
	r.tap.Before(func(request *http.Request) {
		if lab.IsApplicationWrite(request) && writes.Add(1) == int64(len(r.names)/2) {
			close(halfway)
			<-resumed
		}
	})
	resume = sync.OnceFunc(func() { close(resumed) })
	r.t.Cleanup(resume)
	r.upgrade("2.0.0")
	select {
	case <-halfway:
	case <-time.After(lab.Patience):
		require.Fail(r.t, "the rollout did not get halfway")
	}
	return resume
}

// finish runs a fault, and wants every Application on the version with its tag.
func (r *rollout) finish(version string, fault func()) {
	r.t.Helper()
	fault()
	for _, name := range r.names {
		r.argo.Await("shop-"+name, chartVersion, version, tag, name)
	}
}

func TestKillInMidRollout(t *testing.T) {
	r, controller := newRollout(t, install(t))
	r.finish("2.0.0", func() {
		resume := r.upgradeUntilHalfway()
		controller.Kill()
		resume()
		r.start()
	})
}

func TestLeaderFailover(t *testing.T) {
	const elect = "--enable-leader-election"
	r, leader := newRollout(t, install(t), elect)
	standby := r.argo.Start(lab.Launch{Args: []string{elect, "--leader-election-namespace", r.argo.Name}, Standby: true})
	r.finish("2.0.0", func() {
		resume := r.upgradeUntilHalfway()
		assert.Zero(t, standby.Metrics().Passes())
		leader.Kill()
		resume()
	})
	assert.Zero(t, standby.Stop(syscall.SIGTERM))
}

func TestAPIServerPaused(t *testing.T) {
	r, _ := newRollout(t, install(t))
	r.finish("2.0.0", func() {
		resume := r.upgradeUntilHalfway()
		thaw := make(chan struct{})
		r.tap.Before(func(*http.Request) { <-thaw })
		defer resume()
		defer close(thaw)
		// The controller's snapshot is now out of date in each way that matters.
		for _, name := range r.names[len(r.names)/2-1:] {
			r.argo.Patch(lab.Application, "shop-"+name, "updater", put(tag, "passing"))
			r.argo.Patch(lab.Application, "shop-"+name, "updater", put(tag, name))
			r.argo.Patch(lab.Application, "shop-"+name, "stranger", put("/spec/sources/0/helm/releaseName", "stray"))
		}
		time.Sleep(3 * time.Second)
	})
	r.argo.Await("shop-n19", "/spec/sources/0/helm/releaseName", lab.Absent)
}

func TestAPIServerRestart(t *testing.T) {
	t.Parallel()
	own := lab.Start(t)
	r, _ := newRollout(t, own.InstallArgoCD(t, ""))
	r.finish("2.0.0", func() {
		resume := r.upgradeUntilHalfway()
		time.AfterFunc(time.Second, resume) // into the outage
		own.RestartAPIServer(t)
	})
	r.finish("2.0.0", func() { r.argo.Patch(lab.Application, "shop-n00", "stranger", put(chartVersion, "stray")) })
}

func TestConfigMapFlapping(t *testing.T) {
	r, controller := newRollout(t, install(t))
	argo := r.argo
	for i := range 5 {
		r.upgrade(fmt.Sprint("2.0.", i))
		argo.SetParams(params{"managedFieldManagers": "updater"})
		argo.SetParams(params{"managedFieldsManagers": fmt.Sprint("updater,other-", i)})
		argo.Delete(lab.ConfigMap, "argocd-cmd-params-cm")
		argo.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {` + lab.KeyPrefix + `rules: "["}}`)
	}
	r.finish("3.0.0", func() {
		argo.Delete(lab.ConfigMap, "argocd-cmd-params-cm")
		awaitText(t, argo.Events, "Warning IgnoreRulesDeleted")
		r.upgrade("3.0.0")
	})
	controller.AwaitMetric(6, "appset_ext_config_reloads_total", `result="success"`)
	controller.AwaitMetric(0, "appset_ext_config_valid")
}

func TestARuleAddedInMidRolloutProtectsWhatIsStillToCome(t *testing.T) {
	r, controller := newRollout(t, install(t))
	resume := r.upgradeUntilHalfway()
	reload(r.argo, controller, params{"managedFieldsManagers": "updater", "jsonPointers": chartVersion})
	resume()
	controller.Settle(0)
	r.argo.Refresh("shop")
	require.NoError(t, r.argo.Check(lab.Application, "shop-n19", chartVersion, "1.0.1"))
}

func TestAnEditJustBeforeOurWriteSurvives(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	argo.SetParams(params{"jsonPointers": tag})
	argo.Create(merged(t, shop, onChart, generating("a", "b")))
	argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-b")

	// More edits than one update makes attempts, each between our read and our write.
	const edits = 7
	var count atomic.Int64
	tap.Before(func(request *http.Request) {
		if request.Method == http.MethodPatch && path.Base(request.URL.Path) == "shop-a" && count.Load() < edits {
			assert.NoError(t, argo.TryPatch(lab.Application, "shop-a", "updater", put(tag, fmt.Sprint("edit-", count.Add(1)))))
		}
	})
	argo.Patch(lab.ApplicationSet, "shop", "admin", `[{op: add, path: /spec/template`+chartVersion+`, value: 2.0.0}, {op: remove, path: /spec/generators/0/list/elements/1}]`)
	argo.Await("shop-a", chartVersion, "2.0.0", tag, fmt.Sprint("edit-", edits))
	awaitGone(argo, "shop-b")
	awaitText(t, argo.Events, `updated Application "shop-a"`)
	for _, event := range argo.List(lab.Event) {
		if event.At("/reason") == `"updated"` {
			assert.Equal(t, "1", event.At("/count"), "an update that was not made has an event")
		}
	}
}

func TestStatusWritesCannotStarveAnUpdate(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	argo.Create(merged(t, shop, `spec: {template: {metadata: {annotations: {html: "<é&\u2028>"}}, spec: {source: {helm: {valuesObject: {b: 1.5}}}}}}`))
	controller := argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-a")

	var count atomic.Int64
	tap.Before(func(request *http.Request) {
		if lab.IsApplicationWrite(request) {
			assert.NoError(t, argo.TryPatch(lab.Application, "shop-a", "argocd-application-controller", fmt.Sprintf(`status: {sourceType: s%d}`, count.Add(1))))
		}
	})
	setTemplate(argo, revision, "v2")
	argo.Await("shop-a", revision, "v2", "/status/sourceType", "s2")

	// Nulls cannot all be tested for, so there the update waits for a quiet moment.
	tap.Before(func(request *http.Request) {
		if lab.IsApplicationWrite(request) && count.Add(1)%3 != 2 {
			assert.NoError(t, argo.TryPatch(lab.Application, "shop-a", "argocd-application-controller", fmt.Sprintf(`status: {sourceType: s%d}`, count.Load())))
		}
	})
	for _, values := range []string{"{a: null}", "{a: [null]}"} {
		argo.Patch(lab.Application, "shop-a", "someone", "[{op: add, path: /spec/source/helm/valuesObject, value: "+values+"}]")
		argo.Await("shop-a", "/spec/source/helm/valuesObject", "{b: 1.5}")
	}
	assert.NotContains(t, controller.Log(), `"level":"error"`)
}

func TestBusyWriters(t *testing.T) {
	r, _ := newRollout(t, install(t), "--concurrent-application-updates=4")
	const app, rounds = "shop-n07", 10
	var writers sync.WaitGroup
	var done atomic.Bool
	defer writers.Wait()
	defer done.Store(true)
	writers.Go(func() {
		for i := 0; !done.Load(); i++ {
			assert.NoError(t, r.argo.TryPatch(lab.Application, app, "argocd-application-controller", fmt.Sprintf("status: {sourceType: s%d}", i)))
			time.Sleep(5 * time.Millisecond)
		}
	})
	writers.Go(func() {
		// Each write holds only if the one before it is still there.
		for i, last := 0, "n07"; !t.Failed(); i++ {
			next := "v" + strconv.Itoa(i)
			if done.Load() {
				next = "n07"
			}
			assert.NoError(t, r.argo.TryPatch(lab.Application, app, "updater",
				fmt.Sprintf("[{op: test, path: %s, value: %s}, {op: add, path: %[1]s, value: %[3]s}]", tag, last, next)))
			if last = next; next == "n07" {
				return
			}
			time.Sleep(30 * time.Millisecond)
		}
	})
	version := ""
	for i := range rounds {
		version = fmt.Sprint("2.0.", i)
		r.upgrade(version)
		r.argo.Await(app, chartVersion, version)
	}
	r.finish(version, func() { done.Store(true) })
}
