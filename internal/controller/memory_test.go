package controller

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	awaitPercent := func(wanted func(percent uint64) bool) {
		require.Eventually(t, func() bool {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			return wanted(percent[0].Value.Uint64())
		}, time.Minute, time.Millisecond)
	}
	debug.SetGCPercent(1000)
	paceCollector(struct{}{})
	large := make([]byte, 512<<20) // never touched, so it takes no real memory
	awaitPercent(func(percent uint64) bool { return percent == 40 })
	runtime.KeepAlive(large)
	awaitPercent(func(percent uint64) bool { return percent == 100 })
}
