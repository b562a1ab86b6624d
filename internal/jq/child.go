package jq

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/itchyny/gojq"
	"github.com/prometheus/procfs"
)

// childVariable tells a process that it is a child.
const childVariable = "APPSET_EXT_JQ_CHILD"

// A child is the caller's own program, which gets no further than this. So it works from any main
// function, a test's too, and is spared most of the program's start-up.
func init() {
	if os.Getenv(childVariable) != "" {
		serve()
		os.Exit(0)
	}
}

type request struct {
	Source   Source
	Document map[string]any
}

type response struct {
	Paths     json.RawMessage
	Failure   *Failure
	OverLimit bool
}

// serve answers requests until the parent goes. Dying is an answer too: the run was over its limits.
func serve() {
	limitMemory()
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	in.UseNumber()
	if out.Encode(response{}) != nil { // it is ready
		return
	}
	var last Source // a pass asks for one expression after another, but mostly has only one
	var code *gojq.Code
	for {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		watchdog := time.AfterFunc(Deadline+Deadline/4, func() { os.Exit(1) })
		if code == nil || r.Source != last {
			last = r.Source
			code, _, _ = compile(last) // the parent has checked it
		}
		paths, err := run(context.Background(), code, r.Document)
		watchdog.Stop()
		if out.Encode(responseOf(paths, err)) != nil {
			return
		}
	}
}

func responseOf(paths [][]any, err error) response {
	if failure, ok := errors.AsType[Failure](err); ok {
		return response{Failure: &failure}
	}
	list := make([]any, len(paths))
	for i, path := range paths {
		list[i] = path
	}
	text, _ := gojq.Marshal(list) // unlike encoding/json, it takes the NaN that a slice may have
	return response{Paths: text, OverLimit: err != nil}
}

// limitMemory has the kernel refuse more than MaxMemory. That works on Linux. Elsewhere, only the deadline holds.
func limitMemory() {
	debug.SetMemoryLimit(MaxMemory / 2) // so that garbage is collected before it counts
	self, err := procfs.Self()
	if err != nil {
		return
	}
	if status, err := self.NewStatus(); err == nil {
		limit := status.VmData + MaxMemory
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}) // it fails only under a lower one
	}
}
