package globalignore

import (
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

func compilePointer(text string) (*Selector, *Fault) {
	paths, fault := parsePointer(text)
	if fault != nil {
		return nil, fault
	}
	return &Selector{Text: text, reach: paths}, checkReach(paths[0])
}

// parsePointer returns one path, or several where * stands for the fields of an object and the
// pointer goes on: then each field beneath which the rest exists gives one.
func parsePointer(text string) ([]Path, *Fault) {
	trimmed := strings.TrimSuffix(strings.TrimPrefix(text, "/"), "/")
	if trimmed == "" {
		return nil, &Fault{Problem: "names no field", Fix: "write a path such as /spec/syncPolicy"}
	}
	segments := strings.Split(trimmed, "/")
	if strings.ContainsAny(segments[0], ".[") {
		return nil, &Fault{Problem: "this is not a pointer", Fix: "separate fields with /, as in /spec/syncPolicy, or move it to jqPathExpressions"}
	}
	return applicationShape().resolve(nil, segments)
}

func (s *shape) resolve(at Path, segments []string) ([]Path, *Fault) {
	if len(segments) == 0 {
		return []Path{at}, nil
	}
	if s.kind == objectShape && segments[0] == "*" && len(segments) > 1 {
		return s.resolveInEveryField(at, segments[1:])
	}
	step, rest := s.step(segments)
	if s.kind == listShape && step.index < 0 {
		return nil, &Fault{Problem: "an index is not negative", Fix: "count from 0, or use jq"}
	}
	child, fault := s.follow(at, step)
	if fault != nil {
		return nil, fault
	}
	return child.resolve(at.with(step), rest)
}

func (s *shape) resolveInEveryField(at Path, segments []string) ([]Path, *Fault) {
	var all []Path
	for _, name := range s.names() {
		paths, _ := s.fields[name].resolve(at.with(Step{key: name}), segments)
		all = append(all, slices.DeleteFunc(paths, func(p Path) bool { return checkReach(p) != nil })...)
	}
	if len(all) == 0 {
		return nil, &Fault{
			Problem: "no field in " + at.with(everyStep).String() + " has " + Quote(strings.Join(segments, "/")) + " beneath it",
			Fix:     "check the spelling; * stands for exactly one level",
		}
	}
	return all, nil
}

// step reads the next step off a pointer's segments.
func (s *shape) step(segments []string) (step Step, rest []string) {
	text, rest := unescape.Replace(segments[0]), segments[1:]
	if s.kind == labelsShape || s.kind == mapShape && s.child.kind == scalarShape {
		text, rest = unescape.Replace(strings.Join(segments, "/")), nil
		if text != "*" && strings.Contains(text, "*") {
			return Step{key: text, pattern: starGlob(text)}, nil
		}
	}
	if text == "*" {
		return everyStep, rest
	}
	for name := range s.fields {
		if strings.EqualFold(name, text) {
			return Step{key: name}, rest
		}
	}
	return literalStep(text), rest
}

// starGlob compiles a glob in which only * is special.
func starGlob(text string) *glob.Pattern {
	parts := strings.Split(strings.ToValidUTF8(text, "\uFFFD"), "*")
	for i := range parts {
		parts[i] = glob.QuoteMeta(parts[i])
	}
	pattern, _ := glob.Compile(strings.Join(parts, "*"))
	return pattern
}
