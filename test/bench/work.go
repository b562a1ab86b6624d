package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A run is one binary at work on one fleet.
type run struct {
	*fleet
	argo       *lab.Namespace
	controller *lab.Controller
	meter      *meter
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

// cpu measures the controller from some action until it is at rest after so many more passes.
func (r *run) cpu(passes int, action func()) float64 {
	passes += r.controller.Metrics().Passes()
	r.meter.awaitQuiet() // until the garbage of that is collected
	before := r.meter.cpu()
	action()
	_, after := r.meter.untilIdle(passes)
	return (after - before).Seconds()
}

// timeRepair returns how long a drifted label takes from being sent until it is seen reverted.
func (r *run) timeRepair(app string) time.Duration {
	t, watched := r.argo.T, &unstructured.UnstructuredList{}
	watched.SetGroupVersionKind(lab.Application)
	watch, err := r.argo.Cluster.Client.Watch(t.Context(), watched, client.InNamespace(r.argo.Name), client.MatchingFields{"metadata.name": app})
	require.NoError(t, err)
	defer watch.Stop()
	<-watch.ResultChan() // as it is now

	start := time.Now()
	r.argo.Patch(lab.Application, app, "someone", `metadata: {labels: {team: other}}`)
	for event := range watch.ResultChan() {
		if event.Object.(*unstructured.Unstructured).GetLabels()["team"] == "shop" {
			return time.Since(start)
		}
	}
	require.Fail(t, "the watch has ended")
	return 0
}

func (r *run) patchSets(patch string) {
	each(r.argo.T, r.sets, func(i int) error { return r.argo.TryPatch(lab.ApplicationSet, r.setName(i), "admin", patch) })
}

var (
	pass = work{"a pass that changes nothing", "CPU-s", 1, func(r *run) float64 {
		total, rounds := 0.0, 0.0
		for ; rounds < 5 && total < 5; rounds++ {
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
			total += r.timeRepair(r.appName(0, (2*i+1)*r.apps/(2*rounds)))
			r.meter.untilIdle(0)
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

	memory = work{"peak resident memory", "MiB", 1, func(r *run) float64 { return r.meter.peakMiB() }}

	peakAfter = work{"peak resident memory after that", "MiB", 1, memory.measure}
)

// measure starts a binary on a fleet that is built, and does each of its works.
func (f *fleet) measure(argo *lab.Namespace, binary, tag string, edits int) []float64 {
	f.giveRules(argo, binary)
	// How much of a program counts as resident depends on how its file was written, so both are fresh copies.
	program := filepath.Join(lab.TempDir(argo.T), filepath.Base(binary))
	require.NoError(argo.T, exec.Command("cp", binary, program).Run())
	r, start := &run{fleet: f, argo: argo, edits: edits, tag: tag}, time.Now()
	r.controller = argo.Start(f.launch(program))
	defer r.controller.Kill()
	r.meter = newMeter(argo.T, r.controller)
	idle, _ := r.meter.untilIdle(f.sets)
	r.startup = idle.Sub(start)

	figures := make([]float64, len(f.works))
	for i, w := range f.works {
		figures[i] = w.measure(r)
	}
	return figures
}
