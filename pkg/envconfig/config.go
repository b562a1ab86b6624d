package envconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// MaxBytes is the longest value of a key, variable, flag or annotation.
const MaxBytes = 256 << 10

// A Config is global configuration that has been read but not yet compiled.
type Config struct {
	Specs []globalignore.Spec
	// ForbidOverride is true when allowOverride is false.
	ForbidOverride bool
	// RevertOnRuleRemoval is true when onRuleRemoval is revert.
	RevertOnRuleRemoval bool
	// Faults holds what could not be read.
	Faults globalignore.Faults
}

// Compile adds configurations up. The policy may be used only if Faults.Err is nil.
func Compile(configs ...Config) (globalignore.Policy, globalignore.Faults) {
	var all Config
	for _, c := range configs {
		all.Specs = append(all.Specs, c.Specs...)
		all.Faults = append(all.Faults, c.Faults...)
		all.ForbidOverride = all.ForbidOverride || c.ForbidOverride
		all.RevertOnRuleRemoval = all.RevertOnRuleRemoval || c.RevertOnRuleRemoval
	}
	rules, faults := globalignore.Compile(all.Specs)
	return globalignore.Policy{Rules: rules, ForbidOverride: all.ForbidOverride, RevertOnRuleRemoval: all.RevertOnRuleRemoval}, slices.Concat(all.Faults, faults)
}

// A setting is one thing to configure, under its names in the ConfigMap and on the command line.
type setting struct {
	key, flag, usage string
}

const (
	pointersKey      = "jsonPointers"
	jqKey            = "jqPathExpressions"
	managersKey      = "managedFieldsManagers"
	rulesKey         = "rules"
	allowOverrideKey = "allowOverride"
	onRuleRemovalKey = "onRuleRemoval"
)

var settings = []setting{
	{pointersKey, "ignore-json-pointers", "JSON pointers of fields to keep in every generated Application"},
	{jqKey, "ignore-jq-path-expressions", "jq expressions of fields to keep in every generated Application"},
	{managersKey, "ignore-managed-fields-managers", "Names or globs of field managers whose edits are kept"},
	{rulesKey, "ignore-rules", "Scoped ignore rules, as YAML"},
	{allowOverrideKey, "ignore-allow-override", "Whether an ApplicationSet may except itself from global rules (default true)"},
	{onRuleRemovalKey, "ignore-on-rule-removal", "What becomes of edits whose global rule has gone: keep or revert (default keep)"},
}

// read adds the value of one setting.
func (c *Config) read(key, source, value string) {
	switch key {
	case rulesKey:
		specs, faults := parseRules(source, value)
		c.Specs, c.Faults = append(c.Specs, specs...), append(c.Faults, faults...)
	case allowOverrideKey:
		r := reader{source: source}
		if text := r.clean(value); text != "" && !r.boolean(text) {
			c.ForbidOverride = true
		}
		c.Faults = append(c.Faults, r.faults...)
	case onRuleRemovalKey:
		r := reader{source: source}
		switch text := r.clean(value); word(text) {
		case "revert":
			c.RevertOnRuleRemoval = true
		case "keep", "":
		default:
			r.fault(text, "neither keep nor revert", suggest.Fix(word(text), []string{"keep", "revert"}))
		}
		c.Faults = append(c.Faults, r.faults...)
	default:
		r := reader{source: source}
		spec := globalignore.Spec{ID: key, Source: source}
		list, kind := listField(&spec, key)
		if *list = r.list(r.clean(value), kind); len(*list) > 0 {
			c.Specs = append(c.Specs, spec)
		}
		c.Faults = append(c.Faults, r.faults...)
	}
}

// A reader collects the faults of one source.
type reader struct {
	source string
	rule   string
	line   int
	faults globalignore.Faults
}

func (r *reader) fault(text, problem, fix string) {
	r.faults = append(r.faults, globalignore.Fault{Source: r.source, Rule: r.rule, Line: r.line, Text: text, Problem: problem, Fix: fix})
}

var editorMarks = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n")

// clean removes what editors add to a value. It returns "" for one that is blank or too long.
func (r *reader) clean(value string) string {
	if len(value) > MaxBytes {
		r.fault("", fmt.Sprintf("longer than the limit of %d KiB", MaxBytes>>10), "combine rules with globs and wildcards")
		return ""
	}
	if value = editorMarks.Replace(value); strings.TrimSpace(value) == "" {
		return ""
	}
	return value
}

// word reads a value that is one word, in any letter case.
func word(text string) string { return strings.ToLower(unquote(strings.TrimSpace(text))) }

func (r *reader) boolean(text string) bool {
	switch word(text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
	default:
		r.fault(text, "not a boolean", "write true or false")
	}
	return false
}
