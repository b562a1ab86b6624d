package validate

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A catalog holds the kinds that every cluster with Argo CD has.
type catalog struct {
	groups   map[string][]string // by kind
	kinds    map[string]string   // by lower-case singular and plural
	isServed map[string]bool     // by group
}

var builtIn = sync.OnceValue(func() catalog {
	c := catalog{map[string][]string{}, map[string]string{}, map[string]bool{}}
	scheme := argocd.NewScheme()
	all := slices.DeleteFunc(slices.Collect(maps.Keys(scheme.AllKnownTypes())), func(gvk schema.GroupVersionKind) bool {
		return gvk.Group == "extensions" || !scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind+"List"))
	})
	for _, gvk := range append(all,
		schema.GroupVersionKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		schema.GroupVersionKind{Group: "apiregistration.k8s.io", Kind: "APIService"},
	) {
		if !slices.Contains(c.groups[gvk.Kind], gvk.Group) {
			c.groups[gvk.Kind] = append(c.groups[gvk.Kind], gvk.Group)
			slices.Sort(c.groups[gvk.Kind])
		}
		plural, singular := meta.UnsafeGuessKindToResource(gvk)
		c.kinds[plural.Resource], c.kinds[singular.Resource], c.isServed[gvk.Group] = gvk.Kind, gvk.Kind, true
	}
	c.isServed["extensions"] = true
	return c
})

// checkKind finds a group and kind that no resource has. Both may be globs.
func checkKind(group, kind string) globalignore.Faults {
	var faults globalignore.Faults
	miss := func(text, problem, fix string) {
		faults = append(faults, globalignore.Fault{Text: text, Problem: problem, Fix: fix})
	}
	if bare, _, versioned := strings.Cut(group, "/"); group == "v1" || group == "core" || bare == "core" {
		miss(group, "the core group has no name", `leave group out, or write ""`)
		group = ""
	} else if versioned {
		miss(group, "a group has no version", "write group: "+bare)
		group = bare
	}

	c := builtIn()
	anyGroup := glob.QuoteMeta(group) != group
	meant := c.kinds[strings.ToLower(kind)]
	switch {
	case kind == "":
		miss("", "there is no kind", `name one, or write "*"`)
	case meant != "" && meant != kind && (c.isServed[group] || anyGroup):
		miss(kind, "no resource has this kind", "write kind: "+meant)
	case meant == "" && unicode.IsLower(rune(kind[0])):
		miss(kind, "no resource has this kind", "write it as the resource's own kind does: singular, and with capitals")
	}
	if groups := c.groups[meant]; meant != "" && c.isServed[group] && !slices.Contains(groups, group) {
		fix := "write group: " + groups[0]
		if groups[0] == "" {
			fix = "leave group out"
		}
		if group == "" {
			miss(kind, "with no group this means the core group, which has no "+meant, fix)
		} else {
			miss(group, "this group has no "+meant, fix)
		}
	}
	return faults
}
