package inspect

import (
	"slices"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A Redundant is an item of a set's own rule that keeps nothing that a global rule would not.
type Redundant struct {
	ApplicationSet string `json:"applicationSet"`
	Rule           *Rule  `json:"rule"`
	CoveredBy      *Rule  `json:"coveredBy"`
}

// redundantRules errs towards none: people delete what it names.
func redundantRules(p *pass.Pass, global globalignore.Policy) []Redundant {
	var all []Redundant
	if p.Keeper == nil {
		return nil
	}
	rules := p.Keeper.Rules()
	for _, own := range rules {
		if slices.Contains(global.Rules, own) {
			continue
		}
		covering := slices.DeleteFunc(slices.Clone(rules), func(g *globalignore.Rule) bool {
			return !slices.Contains(global.Rules, g) || !keepsAsLong(g, own) ||
				slices.ContainsFunc(p.Items, func(item *pass.Item) bool { return own.AppliesTo(item.Generated) && !g.AppliesTo(item.Generated) })
		})
		for i, item := range own.Items() {
			for _, g := range covering {
				if by := coveringItem(g, p.Keeper.Exceptions(g), own, i); by != "" {
					all = append(all, Redundant{p.Set.QualifiedName(), itemOf(own, item), itemOf(g, by)})
					break
				}
			}
		}
	}
	return all
}

// keepsAsLong reports whether one rule ends no edit that another would keep.
func keepsAsLong(g, own *globalignore.Rule) bool {
	return (g.ExpiresAfter == 0 || own.ExpiresAfter != 0 && own.ExpiresAfter <= g.ExpiresAfter) &&
		(!g.UntilTemplateChanges || own.UntilTemplateChanges) && (g.Notice || !own.Notice) &&
		(len(g.OnlyWhenSetBy) == 0 || len(own.OnlyWhenSetBy) > 0 && listsAll(g.OnlyWhenSetBy, own.OnlyWhenSetBy))
}

func listsAll(managers, others globalignore.Managers) bool {
	for _, other := range others {
		if !managers.Match(other.String()) {
			return false
		}
	}
	return true
}

// coveringItem returns the item of a global rule that keeps all that item i of an own rule does, or "".
func coveringItem(g *globalignore.Rule, except []globalignore.Path, own *globalignore.Rule, i int) string {
	if i >= len(own.Selectors) {
		for _, manager := range g.Managers {
			if len(except) == 0 && manager.Match(own.Managers[i-len(own.Selectors)].String()) {
				return manager.String()
			}
		}
		return ""
	}
	mine := own.Selectors[i]
	if g.OnlyEdits && !own.OnlyEdits || len(mine.Reach()) == 0 {
		return ""
	}
	for _, theirs := range g.Selectors {
		if !slices.ContainsFunc(mine.Reach(), func(path globalignore.Path) bool {
			covered := theirs.Text == mine.Text || theirs.Static() && slices.ContainsFunc(theirs.Reach(), func(p globalignore.Path) bool { return p.Covers(path) })
			return !covered || slices.ContainsFunc(except, path.Overlaps) || needsNaming(path, own, mine, theirs)
		}) {
			return theirs.Text
		}
	}
	return ""
}

// needsNaming reports whether the own rule keeps a field that guards, or stock alone, put out of the global one's reach.
func needsNaming(path globalignore.Path, own *globalignore.Rule, mine, theirs *globalignore.Selector) bool {
	for _, field := range [][]string{{"spec", "project"}, {"metadata", "finalizers"}, {"metadata", "ownerReferences"}} {
		reached := (len(path) < 1 || path[0].MatchesKey(field[0])) && (len(path) < 2 || path[1].MatchesKey(field[1]))
		if reached && (own.Stock || mine.Names(field...)) && (!theirs.Names(field...) || field[1] == "ownerReferences") {
			return true
		}
	}
	return false
}
