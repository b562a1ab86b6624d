package main

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A run is one binary at work on one fleet.
type run struct {
	*fleet
	argo       *lab.Namespace
	controller *lab.Controller
	startup    time.Duration
	edits      int
	tag        string // makes this run's changes differ from the other's
}

// A work is one thing to measure.
type work struct {
	name, unit string
	// target is the ratio of stock's figure to ours that is aimed for.
	target  float64
	measure func(*run) float64
}

func (w work) aim(target float64) work {
	w.target = target
	return w
}

func launch(binary string, f *fleet) lab.Launch {
	l := lab.Launch{Binary: binary, Args: []string{"--concurrent-application-updates=10"}, Env: []string{"ARGOCD_K8S_CLIENT_QPS=2000"}}
	if f.extra == rollingSync {
		l.Args = append(l.Args, "--enable-progressive-syncs", "--refresh-grace-period-seconds=0")
	}
	return l
}

func (r *run) process() procfs.Proc {
	process, err := procfs.NewProc(r.controller.PID())
	require.NoError(r.argo.T, err)
	return process
}

func (r *run) cpuNow() float64 {
	stat, err := r.process().Stat()
	require.NoError(r.argo.T, err)
	return stat.CPUTime()
}

// cpu measures the controller from some action until it is at rest after so many more passes.
func (r *run) cpu(passes int, action func()) float64 {
	const tick = 0.01
	passes += r.controller.Metrics().Passes()
	before := r.cpuNow()
	action()
	r.controller.Settle(passes)
	return max(r.cpuNow()-before, tick)
}

func (r *run) patchSets(patch string) {
	each(r.argo.T, r.sets, func(i int) error { return r.argo.TryPatch(lab.ApplicationSet, r.setName(i), "admin", patch) })
}

var (
	pass = work{"a pass that changes nothing", "CPU-s", 1, func(r *run) float64 {
		total, rounds := 0.0, 0.0
		for ; rounds < 10 && total < 5; rounds++ {
			total += r.cpu(r.sets, func() { r.patchSets(`metadata: {annotations: {argocd.argoproj.io/application-set-refresh: "true"}}`) })
		}
		return total / rounds
	}}

	keptEdits = work{"edits to a kept label, 10 a second", "CPU-s", 1, func(r *run) float64 {
		return r.cpu(0, func() {
			pace := time.NewTicker(100 * time.Millisecond)
			defer pace.Stop()
			for i := range r.edits {
				r.argo.Patch(lab.Application, r.appName(0, i%r.apps), "billing", fmt.Sprintf(`metadata: {labels: {cost-centre: %s-%d}}`, r.tag, i))
				<-pace.C
			}
		})
	}}

	repair = work{"repairing one drifted Application", "s", 1, func(r *run) float64 {
		const rounds = 4
		var total time.Duration
		for i := range rounds {
			app, start := r.appName(0, (2*i+1)*r.apps/(2*rounds)), time.Now()
			r.argo.Patch(lab.Application, app, "someone", `metadata: {labels: {team: other}}`)
			r.argo.Await(app, "/metadata/labels/team", "shop")
			total += time.Since(start)
			r.controller.Settle(0)
		}
		return total.Seconds() / rounds
	}}

	rollout = work{"a template change rolled to all", "CPU-s", 1, func(r *run) float64 {
		const chart = "/spec/sources/0/targetRevision"
		cpu := r.cpu(r.sets, func() { r.patchSets(`[{op: replace, path: /spec/template` + chart + `, value: 2.0.0-` + r.tag + `}]`) })
		require.NoError(r.argo.T, r.argo.Check(lab.Application, r.appName(r.sets-1, r.apps-1), chart, "2.0.0-"+r.tag))
		return cpu
	}}

	secretChange = work{"one cluster Secret changes", "CPU-s", 1, func(r *run) float64 {
		const rounds = 5
		total := 0.0
		for i := range rounds {
			total += r.cpu(setsOnACluster, func() {
				r.argo.Patch(lab.Secret, fmt.Sprint("a", i), "admin", "metadata: {labels: {changed: "+r.tag+"}}")
			})
		}
		return total / rounds
	}}

	restart = work{"restart until idle", "s", 1, func(r *run) float64 { return r.startup.Seconds() }}

	memory = work{"peak resident memory", "MiB", 1, func(r *run) float64 {
		status, err := r.process().NewStatus()
		require.NoError(r.argo.T, err)
		return float64(status.VmHWM) / (1 << 20)
	}}
)

// measure starts a binary on a fleet that is built, and does each of its works.
func (f *fleet) measure(argo *lab.Namespace, binary, tag string, edits int) []float64 {
	f.giveRules(argo, binary)
	r, start := &run{fleet: f, argo: argo, edits: edits, tag: tag}, time.Now()
	r.controller = argo.Start(launch(binary, f))
	defer r.controller.Kill()
	r.startup = r.controller.Settle(f.sets).Sub(start)

	figures := make([]float64, len(f.works))
	for i, w := range f.works {
		figures[i] = w.measure(r)
	}
	return figures
}
