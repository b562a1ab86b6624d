package globalignore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/itchyny/gojq"
)

// Limits on one run of an expression over one Application.
const (
	// Deadline is the longest that a run may take.
	Deadline = time.Second

	maxSteps     = 1_000_000
	maxValueSize = 4 << 20
	maxTotalSize = 64 << 20
	maxMatchable = 64 << 10
)

// A RunError is the failure of a jq expression on an Application.
type RunError struct {
	// OverLimit is true if the run was stopped, for its time, steps or memory.
	OverLimit bool
	// Cause is gojq's own error. It may quote field values, so Error leaves it out.
	Cause error
}

func (e *RunError) Error() string {
	if e.OverLimit {
		return fmt.Sprintf("stopped at its deadline of %s or its limit on steps and memory: simplify it", Deadline)
	}
	return "failed at run time: write []? for a list that may be absent, and make sure that it yields paths, not values"
}

func overLimit(err error) bool {
	run, ok := errors.AsType[*RunError](err)
	return err != nil && (!ok || run.OverLimit)
}

// A program yields the paths of a bounded query.
type program struct {
	code     *gojq.Code
	readsAll bool
}

func newProgram(query *gojq.Query, readsAll bool) (*program, error) {
	code, err := gojq.Compile(call("path", query),
		gojq.WithVariables([]string{budgetVariable}),
		gojq.WithFunction(chargeFunc, 1, 1, func(v any, args []any) any { return args[0].(*budget).charge(v) }),
		gojq.WithFunction(matchableFunc, 2, 2, func(v any, args []any) any {
			if text, ok := v.(string); ok && len(text)*args[1].(int) > maxMatchable {
				args[0].(*budget).spent = true
			}
			return v
		}),
		gojq.WithFunction(multiplyFunc, 2, 2, func(_ any, args []any) any {
			x, xOK := number(args[0])
			y, yOK := number(args[1])
			if !xOK || !yOK {
				return errors.New("* multiplies only numbers in rules")
			}
			return x * y
		}),
	)
	return &program{code, readsAll}, err
}

func number(v any) (float64, bool) {
	if n, ok := v.(int); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

func (p *program) paths(ctx context.Context, application map[string]any, side side) ([]Path, error) {
	b := &budget{Context: ctx, start: time.Now()}
	var paths []Path
	for results := p.code.RunWithContext(b, application, b); ; {
		result, ok := results.Next()
		if err, failed := result.(error); b.spent && ctx.Err() != nil {
			return nil, ctx.Err()
		} else if failed || b.spent {
			return nil, &RunError{OverLimit: b.spent, Cause: err}
		}
		if !ok {
			return paths, nil
		}
		steps, _ := result.([]any)
		b.steps += len(steps)
		paths = appendPaths(paths, nil, steps, application, side)
	}
}

// appendPaths converts one of jq's paths. A slice in it stands for each of its elements.
func appendPaths(paths []Path, at Path, steps []any, value any, side side) []Path {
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
				for j := range list {
					paths = append(paths, at.with(indexStep(offset+j, side)))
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

// A budget is the context of one run. gojq asks for Done before every step, so steps are counted there.
type budget struct {
	context.Context //nolint:containedctx // it is one

	start time.Time
	steps int
	size  int
	spent bool
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (b *budget) Done() <-chan struct{} {
	if b.steps++; b.steps%256 == 0 {
		b.check()
	}
	if b.spent {
		return closed
	}
	return nil
}

func (b *budget) Err() error { return context.DeadlineExceeded }

func (b *budget) check() {
	b.spent = b.spent || b.steps > maxSteps || b.size > maxTotalSize || time.Since(b.start) > Deadline || b.Context.Err() != nil
}

func (b *budget) charge(v any) any {
	size := measure(v, 0)
	b.size += size
	b.spent = b.spent || size > maxValueSize
	b.check()
	return v
}

// measure adds a value's size to size, counting shared parts each time, and stops past the limit.
func measure(v any, size int) int {
	const perNode, perByte = 64, 4
	size += perNode
	switch v := v.(type) {
	case string:
		size += perByte * len(v)
	case []any:
		for i := 0; i < len(v) && size <= maxValueSize; i++ {
			size = measure(v[i], size)
		}
	case map[string]any:
		for key, child := range v {
			if size = measure(child, size+perByte*len(key)); size > maxValueSize {
				break
			}
		}
	}
	return size
}
