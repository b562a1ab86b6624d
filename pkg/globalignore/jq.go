package globalignore

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/itchyny/gojq"
	"k8s.io/utils/lru"

	"github.com/appset-ext/appset-ext/internal/jq"
)

// compiledJQ holds recent compilations: many ApplicationSets have the same expressions pasted in,
// and each pass asks for its own again.
var compiledJQ = newJQCache(32 << 20)

// A jqCache is bounded by the memory of what it holds, as one expression can take a thousand times another's.
type jqCache struct {
	mu      sync.Mutex
	entries *lru.Cache
	room    int
}

func newJQCache(bytes int) *jqCache {
	c := &jqCache{room: bytes}
	c.entries = lru.NewWithEvictionFunc(0, func(key lru.Key, _ any) { c.room += key.(jqKey).size() })
	return c
}

func (c *jqCache) add(key jqKey, result jqResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.entries.Get(key); !known {
		c.entries.Add(key, result)
		for c.room -= key.size(); c.room < 0; {
			c.entries.RemoveOldest()
		}
	}
}

// size estimates the memory of a compiled expression.
func (k jqKey) size() int { return 1024 + 64*len(k.text) }

type jqKey struct {
	text  string
	stock bool
}

type jqResult struct {
	selector *Selector
	fault    *Fault
}

func compileJQ(text string) (*Selector, *Fault) { return jqKey{text: text}.cached() }

func compileStockJQ(text string) (*Selector, *Fault) { return jqKey{text: text, stock: true}.cached() }

func (k jqKey) cached() (*Selector, *Fault) {
	if found, ok := compiledJQ.entries.Get(k); ok {
		return found.(jqResult).selector, found.(jqResult).fault
	}
	selector, fault := k.compile()
	compiledJQ.add(k, jqResult{selector, fault})
	return selector, fault
}

func (k jqKey) compile() (*Selector, *Fault) {
	text := k.text
	if !k.stock {
		text = quoteBareKeys(text)
	}
	if fault := checkText(text); fault != nil {
		return nil, fault
	}
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, k.syntaxFault(text, err)
	}

	tracer := tracer{stock: k.stock, room: 2 * len(text)}
	selector := &Selector{Text: k.text, reach: tracer.trace(query)}
	compiled, err := jq.Compile(jq.Source{Text: text, Tolerant: !k.stock})
	if err != nil {
		return nil, k.syntaxFault(text, err)
	}
	if tracer.dynamic {
		selector.program = &program{compiled, !confined(query)}
	}

	switch fault := tracer.fault; {
	case fault != nil && k.stock:
		fault.Problem, fault.Warning = "skipped: "+fault.Problem, true
		return selector, fault
	case fault != nil:
		return nil, fault
	case len(selector.reach) == 1 && k.stock:
		return selector, checkStockReach(selector.reach[0])
	case len(selector.reach) == 1:
		return selector, checkReach(selector.reach[0])
	default:
		return selector, nil
	}
}

var dottedLabelKey = regexp.MustCompile(`(?i)(labels|annotations)\.(\w+[-./][-\w./]*)`)

func (k jqKey) syntaxFault(text string, err error) *Fault {
	fault := &Fault{Problem: "not valid jq: " + strings.ToValidUTF8(err.Error(), "?"), Fix: "try it with jq 'path(...)' on an Application"}
	if parseErr, ok := errors.AsType[*gojq.ParseError](err); ok {
		fault.Problem += fmt.Sprintf(" at character %d", parseErr.Offset)
	}
	switch key := dottedLabelKey.FindStringSubmatch(text); {
	case strings.HasPrefix(text, "/"):
		fault.Fix = "this is a pointer: move it to jsonPointers"
	case key != nil:
		fault.Fix = fmt.Sprintf("write the key as %s[%q]", key[1], key[2])
	case quoteBareKeys(text) != text:
		fault.Fix = "quote the key: " + Quote(quoteBareKeys(text))
	case strings.ContainsAny(text, "'‘’“”"):
		fault.Fix = `jq's strings take plain double quotes: "like this"`
	case strings.Contains(text, "[*]"):
		fault.Fix = "write [] for every element"
	case !strings.HasPrefix(text, ".") && !strings.Contains(text, "("):
		fault.Fix = "a jq path starts with a dot, as in .spec.syncPolicy"
	}
	return fault
}
