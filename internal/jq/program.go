// Package jq runs jq expressions for the paths that they select, so that none can stall or kill the caller.
//
// gojq can be stopped between two steps, but not within one, and one step can take hours or all the
// memory there is. So only an expression that is safe by its form runs in the caller's process. Any
// other runs in a child process, which has a memory limit and can be killed.
package jq

import (
	"context"
	"errors"
	"time"

	"github.com/itchyny/gojq"
)

// Limits on one run of an expression over one document.
const (
	// Deadline is the longest that a run may take, as in Argo CD.
	Deadline = time.Second
	// MaxMemory is what a child process may add to what it starts with.
	MaxMemory = 256 << 20
	// maxResult is the most that the distinct paths of a run may take, counted roughly as JSON.
	maxResult = 4 << 20
)

// ErrOverLimit says that a run was stopped, for its time, its memory or the size of its result.
var ErrOverLimit = errors.New("over the limits of a run")

// A Failure is an error that the expression raised. It may quote values of the document.
type Failure string

func (f Failure) Error() string { return string(f) }

// A Source is an expression. If it is Tolerant, iterating over null yields nothing, and a select whose
// condition fails passes over that input.
type Source struct {
	Text     string
	Tolerant bool
}

// A Program is a checked expression. It is safe for concurrent use.
type Program struct {
	source Source
	code   *gojq.Code // nil if it runs in a child
}

// Compile checks an expression, and decides where it runs.
func Compile(source Source) (*Program, error) {
	code, safe, err := compile(source)
	if !safe {
		code = nil
	}
	return &Program{source, code}, err
}

func compile(source Source) (code *gojq.Code, safe bool, err error) {
	query, err := gojq.Parse(source.Text)
	if err != nil {
		return nil, false, err
	} else if len(query.Imports) > 0 || query.Meta != nil {
		return nil, false, errors.New("there are no modules here")
	}
	safe = isSafe(query)
	dropInputs(query)
	if source.Tolerant {
		tolerate(query)
	}
	code, err = gojq.Compile(call("path", query))
	return code, safe, err
}

// InProcess reports whether the program runs in the caller's process.
func (p *Program) InProcess() bool { return p.code != nil }

// Paths returns the paths that the expression selects in a document, as jq's path() gives them.
// The error is [ErrOverLimit], a [Failure], the context's, or why no child process could be started.
func (p *Program) Paths(ctx context.Context, document map[string]any) ([][]any, error) {
	if p.code == nil {
		return runInChild(ctx, request{p.source, document})
	}
	return run(ctx, p.code, document)
}

func run(ctx context.Context, code *gojq.Code, document map[string]any) ([][]any, error) {
	limited, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	var found pathSet
	for results := code.RunWithContext(limited, document); ; {
		result, more := results.Next()
		err, failed := result.(error)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !more:
			return found.paths, nil
		case limited.Err() != nil:
			return nil, ErrOverLimit
		case failed:
			const longest = 1000
			return nil, Failure(err.Error()[:min(len(err.Error()), longest)])
		}
		if path, _ := result.([]any); !found.add(path) {
			return nil, ErrOverLimit
		}
	}
}

// A pathSet holds each path once, as an expression can yield the same one without end.
type pathSet struct {
	paths [][]any
	seen  map[string]bool
	size  int
}

// add reports whether there is still room.
func (s *pathSet) add(path []any) bool {
	const perStep = 8
	text, _ := gojq.Marshal(path) // it takes any value of jq's
	if !s.seen[string(text)] {
		if s.seen == nil {
			s.seen = map[string]bool{}
		}
		s.paths, s.seen[string(text)], s.size = append(s.paths, path), true, s.size+len(text)+perStep*len(path)
	}
	return s.size <= maxResult
}
