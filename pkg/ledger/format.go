package ledger

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// MaxBytes is the most that the annotation holds.
const MaxBytes = 8 << 10

const version = 2

// stored is the annotation's JSON.
type stored struct {
	Version int     `json:"v"`
	Groups  []group `json:"entries,omitempty"`
	// Sources has the fingerprint of each source that addresses give a number, in their order.
	Sources [][]byte `json:"sources,omitempty"`
	// Depth, unless zero, is the depth at which the baseline has one digest for all that is beneath.
	Depth    int     `json:"depth,omitempty"`
	Baseline digests `json:"baseline,omitempty"`

	version1
}

// A group is the entries that have the same terms.
type group struct {
	// Fields has, by address, the digests Live and Template, and Began if that is another.
	Fields map[string][]byte `json:"fields"`
	Terms
}

const digestSize = len(tree.Digest{})

func groupsOf(entries []Entry) []group {
	var groups []group
	index := map[Terms]int{}
	for _, e := range entries {
		i, ok := index[e.Terms]
		if !ok {
			i, index[e.Terms] = len(groups), len(groups)
			groups = append(groups, group{map[string][]byte{}, e.Terms})
		}
		digests := slices.Concat(e.Live[:], e.Template[:])
		if e.Began != e.Template {
			digests = append(digests, e.Began[:]...)
		}
		groups[i].Fields[e.Address] = digests
	}
	return groups
}

func (s *stored) entries() []Entry {
	var entries []Entry
	for _, g := range s.Groups {
		g.Since, g.Until = toSeconds(g.Since), toSeconds(g.Until)
		for address, d := range g.Fields {
			entries = append(entries, Entry{address, g.Terms, tree.Digest(d), tree.Digest(d[digestSize:]), tree.Digest(d[len(d)-digestSize:])})
		}
	}
	sortByAddress(entries)
	return entries
}

func sortByAddress(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Address, b.Address) })
}

func (s *stored) setSources(sources tree.Sources) {
	for _, fingerprint := range sources.Fingerprints() {
		var text []byte
		for _, digest := range fingerprint {
			text = append(text, digest[:]...)
		}
		s.Sources = append(s.Sources, text)
	}
}

func (s *stored) sources() tree.Sources {
	all := make([]tree.Fingerprint, len(s.Sources))
	for i, text := range s.Sources {
		for j := range all[i] {
			all[i][j] = tree.Digest(text[j*digestSize:])
		}
	}
	return tree.Numbered(all)
}

func (s *stored) encode() string {
	text, _ := json.Marshal(s) // numbers, strings, bytes and times of our own making cannot fail
	return string(text)
}

var errDamaged = errors.New("the ledger is damaged, or of a later version")

func decode(text string) (*stored, error) {
	s := &stored{}
	ok := len(text) <= MaxBytes && json.Unmarshal([]byte(text), s) == nil && (s.Version == 1 || s.Version == version) && s.Depth >= 0 && s.KeptDepth >= 0
	for _, d := range append(s.all(), s.Baseline) {
		ok = ok && len(d)%pairSize == 0
	}
	for _, source := range s.Sources {
		ok = ok && len(source) == len(tree.SourceFields)*digestSize
	}
	for _, g := range s.Groups {
		for address, d := range g.Fields {
			ok = ok && strings.HasPrefix(address, "/") && (len(d) == 2*digestSize || len(d) == 3*digestSize)
		}
	}
	if !ok {
		return nil, errDamaged
	}
	return s, nil
}
