package merge

import (
	"maps"
	"slices"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// StockSource is how rules and faults name an ApplicationSet's own ignore rules.
const StockSource = "spec.ignoreApplicationDifferences"

// Options are the controller's settings that bear on what is kept.
type Options struct {
	// Namespace is the controller's own.
	Namespace string
	// RollingSync is true if the set has that strategy, and progressive syncs are enabled.
	RollingSync bool
	// GlobalRulesOutdated is true while the ConfigMap is refused. A rule that has left the set may
	// have moved there, so what it kept is stranded, not reverted.
	GlobalRulesOutdated bool
	// PreservedLabels and PreservedAnnotations are the flags of those names.
	PreservedLabels, PreservedAnnotations []string
}

// A Keeper holds the effective rules of one ApplicationSet. It is safe for concurrent use.
// The zero value has no rules.
// It remembers an expression that went over its limits, and does not run it again, so make a new
// one for each pass.
type Keeper struct {
	setName  string
	rules    []rule // global ones first: they get the credit, so that the set's own can go without a write
	hasStock bool
	// except has the set's exceptions, and strands tells whether an entry's rule has gone in a way that keeps its edit.
	except  []globalignore.Path
	strands func(*ledger.Entry) bool

	preservedLabels, preservedAnnotations []string
	rolling                               bool
	stepLabels                            []string

	overLimit sync.Map // *globalignore.Selector -> error
}

// A rule is a compiled rule with the exceptions that hold for it in one ApplicationSet.
type rule struct {
	*globalignore.Rule
	setExcept []globalignore.Path
	global    bool
}

// New merges the global rules with those of an ApplicationSet. The faults are the set's.
// The Keeper is nil if any of them is more than a warning.
func New(global globalignore.Policy, set *v1alpha1.ApplicationSet, options Options) (*Keeper, globalignore.Faults) {
	overrides := envconfig.FromAnnotations(set.Annotations)
	stock, stockFaults := globalignore.CompileStock(StockSource, set.Spec.IgnoreApplicationDifferences)
	own, ownFaults := globalignore.Compile(overrides.Specs)
	except, exceptFaults := globalignore.CompilePointers(exceptSource, overrides.Except)
	faults := slices.Concat(stockFaults, overrides.Faults, ownFaults, exceptFaults, misplacedAnnotations(set))
	if faults.Err() != nil {
		return nil, faults
	}

	k := newKeeper(set, options)
	if global.ForbidOverride && len(except) > 0 {
		faults, except = append(faults, refusal("allowOverride is false")), nil
	}
	for _, r := range global.Rules {
		switch {
		case !r.AppliesToSet(set, options.Namespace):
		case r.Enforced:
			k.rules = append(k.rules, rule{Rule: r, global: true})
			if overlaps(r, except) {
				faults = append(faults, refusal(r.String()+" is enforced"))
			}
		default:
			k.rules = append(k.rules, rule{r, except, true})
		}
	}
	own = slices.Concat(stock, own)
	for _, r := range own {
		if r.AppliesToSet(set, options.Namespace) {
			k.rules = append(k.rules, rule{Rule: r})
		}
	}
	k.hasStock, k.except, k.strands = len(stock) > 0, except, stranding(global, own, options)
	return k, faults
}

// argoCDAnnotations are those that Argo CD's own components put on Applications. They are no edits.
var argoCDAnnotations = []string{
	"notified.notifications.argoproj.io",
	v1alpha1.AnnotationKeyRefresh, v1alpha1.AnnotationKeyRefreshTimestamp,
	v1alpha1.AnnotationKeyHydrate, v1alpha1.AnnotationKeyHydrateTimestamp,
}

func newKeeper(set *v1alpha1.ApplicationSet, options Options) *Keeper {
	var preserved v1alpha1.ApplicationPreservedFields
	if set.Spec.PreservedFields != nil {
		preserved = *set.Spec.PreservedFields
	}
	k := &Keeper{
		setName:         set.Name,
		preservedLabels: slices.Concat(preserved.Labels, options.PreservedLabels),
		preservedAnnotations: slices.Concat(preserved.Annotations, options.PreservedAnnotations,
			argoCDAnnotations),
		rolling: options.RollingSync,
	}
	if k.rolling {
		for _, step := range set.Spec.Strategy.RollingSync.Steps {
			for _, expression := range step.MatchExpressions {
				k.stepLabels = append(k.stepLabels, expression.Key)
			}
		}
	}
	return k
}

var exceptSource = envconfig.AnnotationSource(envconfig.ExceptAnnotation)

func refusal(reason string) globalignore.Fault {
	return globalignore.Fault{
		Source: exceptSource, Warning: true,
		Problem: "refused: " + reason, Fix: "ask the admin, or remove the exception",
	}
}

// overlaps reports whether a rule could keep something at one of the paths.
func overlaps(r *globalignore.Rule, paths []globalignore.Path) bool {
	return slices.ContainsFunc(paths, func(path globalignore.Path) bool {
		return len(r.Managers) > 0 || slices.ContainsFunc(r.Selectors, func(s *globalignore.Selector) bool {
			return slices.ContainsFunc(s.Reach(), path.Overlaps)
		})
	})
}

func misplacedAnnotations(set *v1alpha1.ApplicationSet) globalignore.Faults {
	var faults globalignore.Faults
	for _, key := range slices.Sorted(maps.Keys(set.Spec.Template.Annotations)) {
		if key != tree.LedgerAnnotation && envconfig.IsOurAnnotation(key) {
			faults = append(faults, globalignore.Fault{
				Source: "spec.template.metadata.annotations", Text: key, Warning: true,
				Problem: "has no effect on the template", Fix: "move it to the ApplicationSet's own metadata.annotations",
			})
		}
	}
	return faults
}

// Rules returns the effective rules: the global ones that have the set in scope, then its own.
func (k *Keeper) Rules() []*globalignore.Rule {
	rules := make([]*globalignore.Rule, len(k.rules))
	for i, r := range k.rules {
		rules[i] = r.Rule
	}
	return rules
}

// Exceptions returns the paths where one of the rules does not apply in this set.
func (k *Keeper) Exceptions(of *globalignore.Rule) []globalignore.Path {
	r := k.rules[slices.IndexFunc(k.rules, func(r rule) bool { return r.Rule == of })]
	return slices.Concat(r.Except, r.setExcept)
}

// ReadsAll reports whether some rule may read an Application's status, so that a change of
// status can change what is kept.
func (k *Keeper) ReadsAll() bool {
	return slices.ContainsFunc(k.rules, func(r rule) bool { return r.readsAll() })
}

func (r rule) readsAll() bool {
	return slices.ContainsFunc(r.Selectors, (*globalignore.Selector).ReadsAll)
}

// tellsEdits reports whether the rule needs to know edits from changes of the template.
func (r rule) tellsEdits() bool { return len(r.Managers) > 0 || r.OnlyEdits }

// off reports whether the set excepts all of the rule.
func (r rule) off() bool {
	return slices.ContainsFunc(r.setExcept, func(p globalignore.Path) bool { return p.String() == "/*" })
}
