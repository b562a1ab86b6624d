package controller

import (
	"errors"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
	log "github.com/sirupsen/logrus"
)

// tuneMemory sets up Go's garbage collector, unless GOMEMLIMIT and GOGC do.
func tuneMemory() {
	switch limit, err := memlimit.Set(); { // nine tenths of the pod's
	case err == nil && limit < math.MaxInt64:
		log.WithField("bytes", limit).Info("keeping below a memory limit")
	case err != nil && !errors.Is(err, memlimit.ErrCgroupsNotSupported) && !errors.Is(err, memlimit.ErrNoCgroup):
		log.WithError(err).Warn("cannot read the pod's memory limit")
	}
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
}

// paceCollector sets how much garbage may build up, and runs again after each collection.
func paceCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), paceCollector, struct{}{})
}

// garbagePercent lets a small heap double, as Go does by default, and a large one grow by less than half.
// A large heap is Applications that stay, so doubling it would take much memory to save little CPU.
func garbagePercent(live uint64) int {
	const smallHeap, least = 48 << 20, 40
	return int(max(least, 100*smallHeap/max(live, smallHeap)))
}
