package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A finding gathers the Applications and paths that have one subject in common, such as a manager or a rule.
type finding struct{ applications, paths []string }

type findings map[string]*finding

// add reports whether the Application is new to the subject. Add the paths of one Application together.
func (fs *findings) add(subject, application, path string) bool {
	const mostPaths = 100
	if *fs == nil {
		*fs = findings{}
	}
	if (*fs)[subject] == nil {
		(*fs)[subject] = &finding{}
	}
	f := (*fs)[subject]
	if len(f.paths) < mostPaths && !slices.Contains(f.paths, path) {
		f.paths = append(f.paths, path)
	}
	if n := len(f.applications); n > 0 && f.applications[n-1] == application {
		return false
	}
	f.applications = append(f.applications, application)
	return true
}

// message words all findings as one event, so that a change to a whole fleet makes no flood. The
// format gets the subject, the paths and the Applications. With no findings, it is "".
func (fs *findings) message(format string) string {
	var parts []string
	for _, subject := range slices.Sorted(maps.Keys(*fs)) {
		paths, applications := (*fs)[subject].words()
		parts = append(parts, fmt.Sprintf(format, subject, paths, applications))
	}
	return some(parts, "; ")
}

func (f *finding) words() (paths, applications string) {
	quoted := make([]string, len(f.paths))
	for i, path := range slices.Sorted(slices.Values(f.paths)) {
		quoted[i] = globalignore.Quote(path)
	}
	return some(quoted, ", "), some(slices.Sorted(slices.Values(f.applications)), ", ")
}

// some names the first few of many things, and counts the rest.
func some(names []string, separator string) string {
	const most = 5
	text := strings.Join(names[:min(len(names), most)], separator)
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
