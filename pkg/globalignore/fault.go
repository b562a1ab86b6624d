package globalignore

import (
	"fmt"
	"slices"
	"strings"
)

// A Fault is one thing wrong with configuration.
type Fault struct {
	// Source names the key, flag, variable or annotation.
	Source string
	// Rule is the id of a scoped rule, or empty.
	Rule string
	// Line counts from 1 within the source's text. Zero means unknown.
	Line int
	// Text is the item at fault, as typed, or empty.
	Text    string
	Problem string
	Fix     string
	// Warning marks configuration that is accepted, but unlikely to do what was meant.
	Warning bool
}

func (f Fault) String() string {
	var parts []string
	if f.Source != "" {
		parts = append(parts, f.Source)
	}
	if f.Rule != "" {
		parts = append(parts, "rule "+f.Rule)
	}
	if f.Text != "" {
		parts = append(parts, Quote(f.Text))
	}
	parts = append(parts, f.Problem)
	if f.Fix != "" {
		parts = append(parts, f.Fix)
	}
	return strings.Join(parts, ": ")
}

// Quote makes typed text fit for a message: short, and with control characters escaped.
func Quote(text string) string {
	const longest = 200
	if len(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

// Faults is everything that one reading of configuration found.
type Faults []Fault

func (fs Faults) Error() string {
	const most = 20
	var lines []string
	for _, f := range fs[:min(len(fs), most)] {
		lines = append(lines, f.String())
	}
	if len(fs) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(fs)-most))
	}
	return strings.Join(lines, "; ")
}

// Err returns the faults that are not warnings, or nil if there are none.
func (fs Faults) Err() error {
	if errs := slices.DeleteFunc(slices.Clone(fs), func(f Fault) bool { return f.Warning }); len(errs) > 0 {
		return errs
	}
	return nil
}

// Warnings returns the faults that are warnings.
func (fs Faults) Warnings() Faults {
	return slices.DeleteFunc(slices.Clone(fs), func(f Fault) bool { return !f.Warning })
}
