package envconfig

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

const variablePrefix = "ARGOCD_APPLICATIONSET_CONTROLLER_"

// Flags holds the --ignore-* flags. A flag may be repeated, and replaces its variable.
type Flags struct {
	values map[string]*[]string
}

// BindFlags registers the flags.
func BindFlags(fs *pflag.FlagSet) *Flags {
	f := &Flags{values: map[string]*[]string{}}
	for _, s := range settings {
		f.values[s.flag] = fs.StringArray(s.flag, nil, s.usage+" [$"+s.variable()+"]")
		if s.key == allowOverrideKey {
			fs.Lookup(s.flag).NoOptDefVal = "true"
		}
	}
	return f
}

func (s setting) variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

// Read reads the parsed flags, and the variables in environ, which is as from os.Environ.
func (f *Flags) Read(environ []string) Config {
	var c Config
	var known []string
	for _, s := range settings {
		known = append(known, s.variable())
		for _, value := range *f.values[s.flag] {
			c.read(s.key, "flag --"+s.flag, value)
		}
	}
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(entry, "=")
		switch i := slices.Index(known, name); {
		case i >= 0 && len(*f.values[settings[i].flag]) == 0:
			c.read(settings[i].key, "variable "+name, value)
		case i < 0 && strings.HasPrefix(strings.ToUpper(name), variablePrefix+"IGNORE"):
			c.Faults = append(c.Faults, globalignore.Fault{Source: "variable " + name, Problem: "unknown variable", Fix: suggest.Fix(name, known)})
		}
	}
	return c
}
