package jq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// mostChildren bounds the memory that expressions take together. One ApplicationSet's pass uses one at a time.
const mostChildren = 3

// idle has a place for each child, which is nil until one is needed. Callers wait their turn in order.
var idle = func() chan *child {
	places := make(chan *child, mostChildren)
	for range mostChildren {
		places <- nil
	}
	return places
}()

type child struct {
	process *exec.Cmd
	in      *json.Encoder
	out     *json.Decoder
}

func startChild() (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(program)
	process.Env = []string{childVariable + "=1", "GOMAXPROCS=2", "GOTRACEBACK=none"}
	stdin, stdinErr := process.StdinPipe()
	stdout, stdoutErr := process.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, process.Start()); err != nil {
		return nil, err
	}
	c := &child{process, json.NewEncoder(stdin), json.NewDecoder(stdout)}
	if err := c.out.Decode(new(response)); err != nil {
		c.kill()
		return nil, err
	}
	return c, nil
}

func (c *child) kill() {
	_ = c.process.Process.Kill() // it may have ended already
	_ = c.process.Wait()
}

func runInChild(ctx context.Context, r request) (paths [][]any, err error) {
	var c *child
	select {
	case c = <-idle:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { idle <- c }()
	if c == nil {
		if c, err = startChild(); err != nil {
			return nil, fmt.Errorf("starting a process for jq: %w", err)
		}
	}

	answer, ok := c.ask(ctx, r)
	if !ok || answer.OverLimit { // a new one also gives back the memory that this one took
		c.kill()
		c = nil
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c == nil:
		return nil, ErrOverLimit
	case answer.Failure != nil:
		return nil, *answer.Failure
	default:
		err = json.Unmarshal(answer.Paths, &paths)
		return paths, err
	}
}

// ask reports whether the child is still of use.
func (c *child) ask(ctx context.Context, r request) (answer response, ok bool) {
	const backstop = 10 * time.Second // the child keeps to the deadline by itself, if it can
	ctx, cancel := context.WithTimeout(ctx, backstop)
	defer cancel()
	spared := context.AfterFunc(ctx, func() { _ = c.process.Process.Kill() })
	ok = c.in.Encode(r) == nil && c.out.Decode(&answer) == nil
	return answer, spared() && ok
}
