package envconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

const (
	// ConfigMapName is the ConfigMap, in the controller's namespace, that holds the global rules.
	ConfigMapName = "argocd-cmd-params-cm"
	// KeyPrefix starts each of our keys in it.
	KeyPrefix = "applicationsetcontroller.ignoreApplicationDifferences."
)

// FromConfigMap reads the data of argocd-cmd-params-cm. Keys may be in any letter case.
func FromConfigMap(data map[string]string) Config {
	var c Config
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !IsOurKey(key) {
			continue
		}
		if i := slices.IndexFunc(settings, func(s setting) bool { return strings.EqualFold(key, KeyPrefix+s.key) }); i >= 0 {
			c.read(settings[i].key, KeySource(key), data[key])
			continue
		}
		fix := "use one of " + strings.Join(settingKeys(), ", ") + " after " + KeyPrefix
		if meant := suggest.Closest(key[strings.LastIndex(key, ".")+1:], settingKeys()); meant != "" {
			fix = "did you mean " + KeyPrefix + meant + "?"
		}
		c.Faults = append(c.Faults, globalignore.Fault{Source: KeySource(key), Problem: "unknown key", Fix: fix})
	}
	return c
}

// KeySource is how rules and faults name a key of the ConfigMap.
func KeySource(key string) string { return ConfigMapName + " key " + key }

// IsOurKey reports whether a key of the ConfigMap is one of ours, or a misspelling of one. Other
// components' keys are not.
func IsOurKey(key string) bool {
	parts := strings.Split(strings.ToLower(key), ".")
	return slices.ContainsFunc(parts, func(part string) bool {
		return strings.HasPrefix(part, "ignoreapplicationdiff") || suggest.Closest(part, []string{"ignoreApplicationDifferences"}) != "" && len(part) > 24
	}) || strings.HasPrefix(parts[0], "applicationset") &&
		slices.ContainsFunc([]string{pointersKey, jqKey, managersKey}, func(name string) bool { return strings.EqualFold(name, parts[len(parts)-1]) })
}

func settingKeys() []string {
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.key
	}
	return keys
}
