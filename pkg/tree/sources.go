package tree

import "slices"

// SourceFields are the fields that tell one of spec.sources from another.
var SourceFields = [...]string{"name", "ref", "repoURL", "chart", "path"}

// A Fingerprint has the digests of a source's [SourceFields]. That of an absent field is zero.
type Fingerprint [len(SourceFields)]Digest

const (
	byName = iota
	byRef
	byRepoURL
	byChart
	byPath
)

func fingerprints(sources []any) []Fingerprint {
	all := make([]Fingerprint, len(sources))
	for i, source := range sources {
		for j, name := range SourceFields {
			if value, ok := Lookup(source, name); ok {
				all[i][j] = DigestOf(value)
			}
		}
	}
	return all
}

// sameSource holds the ways in which two sources can be the same one, strongest first.
var sameSource = []func(a, b Fingerprint) bool{
	func(a, b Fingerprint) bool { return a[byName] != Absent && a[byName] == b[byName] },
	func(a, b Fingerprint) bool { return a[byRef] != Absent && a[byRef] == b[byRef] },
	func(a, b Fingerprint) bool {
		return a[byRepoURL] == b[byRepoURL] && a[byChart] == b[byChart] && a[byPath] == b[byPath]
	},
	func(a, b Fingerprint) bool {
		return a[byChart] == b[byChart] && (a[byRepoURL] == b[byRepoURL] || a[byPath] == b[byPath])
	},
}

func pairSources(base, live []Fingerprint) []Pair {
	partners := slices.Repeat([]int{-1}, len(base))
	taken := make([]bool, len(live))
	for tier, same := range sameSource {
		free := func(b, l int) bool { return partners[b] < 0 && !taken[l] && same(base[b], live[l]) }
		// When one of two twins has changed, order would pair the other with the wrong one.
		for i := range min(len(base), len(live)) {
			if tier < len(sameSource)-1 && free(i, i) && count(base, base[i], same) != count(live, live[i], same) {
				partners[i], taken[i] = i, true
			}
		}
		for b := range base {
			for l := 0; l < len(live) && partners[b] < 0; l++ {
				if free(b, l) {
					partners[b], taken[l] = l, true
				}
			}
		}
	}
	return pairsOf(partners, len(live))
}

func count(sources []Fingerprint, like Fingerprint, same func(a, b Fingerprint) bool) (n int) {
	for _, s := range sources {
		if same(s, like) {
			n++
		}
	}
	return n
}

// Sources gives each source of an Application a number, for addresses. A source has no one field
// that names it, and any of its fields may be edited, so the number follows it from one version to
// the next. The live sources come first, in their order, and then those that were removed.
type Sources []Source

// A Source is one entry of [Sources].
type Source struct {
	Number      int
	Fingerprint Fingerprint
}

// Numbered numbers sources by their position.
func Numbered(all []Fingerprint) Sources {
	var s Sources
	for i, fingerprint := range all {
		s = append(s, Source{i, fingerprint})
	}
	return s
}

// Fingerprints returns those of the sources, in order.
func (s Sources) Fingerprints() []Fingerprint {
	all := make([]Fingerprint, len(s))
	for i := range s {
		all[i] = s[i].Fingerprint
	}
	return all
}

func (s Sources) nextNumber() (next int) {
	for _, source := range s {
		next = max(next, source.Number+1)
	}
	return next
}

func sourcesIn(parts any) []any {
	value, _ := Lookup(parts, "spec", "sources")
	list, _ := value.([]any)
	return list
}

// Follow returns the numbers for a later version of the Application.
func (s Sources) Follow(live Map) Sources { return s.follow(fingerprints(sourcesIn(live))) }

func (s Sources) follow(live []Fingerprint) Sources {
	const mostRemoved = 16
	followed, next := make(Sources, len(live)), s.nextNumber()
	for _, p := range pairSources(s.Fingerprints(), live) {
		switch {
		case p.Base < 0:
			followed[p.Live] = Source{next, live[p.Live]}
			next++
		case p.Live >= 0:
			followed[p.Live] = Source{s[p.Base].Number, live[p.Live]}
		case len(followed) < len(live)+mostRemoved:
			followed = append(followed, s[p.Base])
		}
	}
	return followed
}

// NumberSources makes the addresses beneath a root use the numbers that earlier versions had, or
// with nil the sources' positions. It returns the numbers, those of sources that only the base has too.
func (n *Node) NumberSources(earlier Sources) Sources {
	numbers := earlier.Follow(n.Live.(Map))
	list := n.Child("spec").Child("sources")
	if list == nil {
		return numbers
	}
	base, live := sourcesIn(n.Base), sourcesIn(n.Live)
	list.identities = &identities{base: make([]Identity, len(base)), live: make([]Identity, len(live))}
	for i := range live {
		list.identities.live[i].Occurrence = numbers[i].Number
	}

	var missing []int // the positions of the sources that only the base has
	var missingSources []any
	for _, p := range list.Pairs {
		if p.Live < 0 {
			missing, missingSources = append(missing, p.Base), append(missingSources, base[p.Base])
		}
	}
	// The extra entry keeps a source that was never seen from taking the number of a live one.
	removed := append(slices.Clone(numbers[len(live):]), Source{Number: numbers.nextNumber() - 1, Fingerprint: Fingerprint{byChart: Exists}})
	removed = removed.follow(fingerprints(missingSources))[:len(missing)]
	for i, position := range missing {
		list.identities.base[position].Occurrence = removed[i].Number
	}
	for node := range list.All {
		node.address = ""
	}
	return append(numbers[:len(live):len(live)], removed...)
}
