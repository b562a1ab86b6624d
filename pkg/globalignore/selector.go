package globalignore

import (
	"context"
	"slices"
)

// A Selector is one compiled pointer or jq expression.
type Selector struct {
	// Text is the pointer or expression as typed.
	Text string

	reach   []Path
	program *program // nil when reach is exactly what is selected
}

// Reach returns paths at or beneath which lies all that the selector can select.
func (s *Selector) Reach() []Path { return s.reach }

// Static reports whether the selector always selects exactly its [Selector.Reach].
func (s *Selector) Static() bool { return s.program == nil }

// InProcess reports whether the selector is run without a child process, as its form shows it to be safe.
func (s *Selector) InProcess() bool { return s.program == nil || s.program.InProcess() }

// ReadsAll reports whether the selector may read more of an Application than its name, namespace,
// labels, annotations, finalizers and spec.
func (s *Selector) ReadsAll() bool { return s.program != nil && s.program.readsAll }

// Names reports whether the selector spells out the path to a field, and does not only reach it by a
// wildcard or from above. What a jq condition mentions does not count.
func (s *Selector) Names(keys ...string) bool {
	return slices.ContainsFunc(s.reach, func(path Path) bool {
		return len(path) >= len(keys) && slices.EqualFunc(path[:len(keys)], keys, func(step Step, key string) bool {
			return step.key == key && !step.every && step.pattern == nil
		})
	})
}

// Select returns the paths selected in either of two Applications, given as JSON trees whose
// numbers are int or float64. When it fails on one of them, it returns the other's paths too.
// The error is a [*RunError], or the context's.
func (s *Selector) Select(ctx context.Context, generated, live map[string]any) ([]Path, error) {
	if s.program == nil {
		return s.reach, nil
	}
	paths, err := s.program.paths(ctx, live, liveSide)
	if overLimit(err) {
		return nil, err
	}
	more, generatedErr := s.program.paths(ctx, generated, generatedSide)
	if err == nil || overLimit(generatedErr) {
		err = generatedErr
	}
	return append(paths, more...), err
}

// SelectIn returns the paths selected in one Application. Their indexes match an [Element] that
// has the same position on both sides.
func (s *Selector) SelectIn(ctx context.Context, application map[string]any) ([]Path, error) {
	if s.program == nil {
		return s.reach, nil
	}
	return s.program.paths(ctx, application, bothSides)
}
