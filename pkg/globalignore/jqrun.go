package globalignore

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/appset-ext/appset-ext/internal/jq"
)

// Deadline is the longest that one run of an expression over one Application may take.
const Deadline = jq.Deadline

// A RunError is the failure of a jq expression on an Application.
type RunError struct {
	// OverLimit is true if the run was stopped, for its time or memory.
	OverLimit bool
	// Cause is gojq's own error. It may quote field values, so Error leaves it out.
	Cause error
}

func (e *RunError) Error() string {
	if e.OverLimit {
		return fmt.Sprintf("stopped at its deadline of %s or its limit on memory: simplify it", Deadline)
	}
	return "failed at run time: write []? for a list that may be absent, and make sure that it yields paths, not values"
}

func overLimit(err error) bool {
	run, ok := errors.AsType[*RunError](err)
	return err != nil && (!ok || run.OverLimit)
}

type program struct {
	*jq.Program
	readsAll bool
}

func number(v any) (float64, bool) {
	if n, ok := v.(int); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

func (p *program) paths(ctx context.Context, application map[string]any, side side) ([]Path, error) {
	found, err := p.Paths(ctx, application)
	if errors.Is(err, jq.ErrOverLimit) || errors.As(err, new(jq.Failure)) {
		return nil, &RunError{OverLimit: errors.Is(err, jq.ErrOverLimit), Cause: err}
	}
	var paths []Path
	for _, steps := range found {
		paths = appendPath(paths, steps, application, side)
	}
	return paths, err
}

// appendPath converts one of jq's paths, unless it leads past the end of a list.
func appendPath(paths []Path, steps []any, value any, side side) []Path {
	at := make(Path, 0, len(steps))
	list, _ := value.([]any)
	offset := 0 // of list within the list that the document has
	for i, step := range steps {
		switch step := step.(type) {
		case string:
			object, _ := value.(map[string]any)
			at, value = append(at, Step{key: step}), object[step]
		case map[string]any:
			from, to := sliceBound(step["start"], 0, len(list)), sliceBound(step["end"], len(list), len(list))
			offset, list = offset+from, list[from:max(from, to)]
			if i == len(steps)-1 {
				if len(list) > 0 {
					paths = append(paths, append(at, rangeStep(offset, len(list), side)))
				}
				return paths
			}
			continue
		default:
			n, _ := number(step)
			index := int(n)
			if index < 0 {
				index += len(list)
			}
			if index < 0 || index >= len(list) {
				return paths
			}
			at, value = append(at, indexStep(offset+index, side)), list[index]
		}
		list, _ = value.([]any)
		offset = 0
	}
	return append(paths, at)
}

func sliceBound(v any, otherwise, length int) int {
	n, ok := number(v)
	if !ok || math.IsNaN(n) {
		return otherwise
	}
	if n < 0 {
		n += float64(length)
	}
	return int(max(0, min(n, float64(length))))
}
