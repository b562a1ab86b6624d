package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// A meter reads what a controller costs from /proc. That includes its children, which run jq.
type meter struct {
	t          lab.T
	controller *lab.Controller
	process    procfs.Proc
}

func newMeter(t lab.T, controller *lab.Controller) *meter {
	process, err := procfs.NewProc(controller.PID())
	require.NoError(t, err)
	return &meter{t, controller, process}
}

// cpu returns the time used so far. Each thread's is in nanoseconds, where the process's own is in hundredths of a second.
func (m *meter) cpu() (total time.Duration) {
	for pids := []int{m.process.PID}; len(pids) > 0; pids = pids[1:] {
		threads, _ := procfs.AllThreads(pids[0]) // a child may have ended
		for _, thread := range threads {
			stat, _ := thread.Schedstat()
			total += time.Duration(stat.RunningNanoseconds)
			pids = append(pids, childrenOf(pids[0], thread.PID)...)
		}
	}
	return total
}

func childrenOf(pid, thread int) (children []int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, thread))
	for field := range strings.FieldsSeq(string(text)) {
		child, _ := strconv.Atoi(field)
		children = append(children, child)
	}
	return children
}

func (m *meter) peakMiB() float64 {
	status, err := m.process.NewStatus()
	require.NoError(m.t, err)
	return float64(status.VmHWM) / (1 << 20)
}

const patience = 30 * time.Minute

// awaitQuiet waits until the controller has used next to no CPU for a moment, and returns when that began.
func (m *meter) awaitQuiet() time.Time {
	const pause, moment, nextToNone = 20 * time.Millisecond, 300 * time.Millisecond, time.Millisecond
	since, used := time.Now(), m.cpu()
	lab.Poll(m.t, patience, pause, func() error {
		last := used
		if used = m.cpu(); used-last > nextToNone {
			since = time.Now()
		} else if time.Since(since) > moment {
			return nil
		}
		return errBusy
	})
	return since
}

var errBusy = errors.New("the controller does not come to rest")

// untilIdle waits until at least so many passes have ended, and there is nothing left to do. It returns
// when that was, and the CPU time used by then.
//
// Only the metrics can tell that. But with many sets, serving them costs more than a pass, so they
// are not read while the controller is at work.
func (m *meter) untilIdle(passes int) (since time.Time, used time.Duration) {
	lab.Poll(m.t, patience, 0, func() error {
		since, used = m.awaitQuiet(), m.cpu()
		if metrics := m.controller.Metrics(); metrics.Passes() < passes || metrics.Busy() {
			return errBusy
		}
		return nil
	})
	return since, used
}
