package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/pkg/tree"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

// A story is one Application, from its creation by the controller on.
type story struct {
	t              *testing.T
	template, live *v1alpha1.Application
	record         *Record
}

func newStory(t *testing.T) *story {
	t.Helper()
	s := &story{t: t, template: fakeapi.Patched(t, &v1alpha1.Application{},
		`{metadata: {labels: {a: "1", b: "1"}}, spec: {project: default, info: [{name: a, value: "1"}, {name: b, value: "1"}]}}`)}
	record, annotation, err := new(Record).Settle(Outcome{Desired: tree.PartsOf(s.template), Changed: true, NeedsBaseline: true})
	require.NoError(t, err)
	sent := s.template.DeepCopy()
	sent.Annotations = map[string]string{tree.LedgerAnnotation: annotation}
	s.live = fakeapi.Write(t, nil, sent, Controller)
	s.record = record.Written(nil, sent, s.live, time.Now())
	return s
}

func (s *story) edit(manager, patch string) {
	previous := s.live
	s.live = fakeapi.Write(s.t, previous, fakeapi.Patched(s.t, previous, patch), manager)
	s.record = s.record.Observe(previous, s.live, time.Now())
}

// authors returns who made each difference from the template, by address.
func (s *story) authors(record *Record) map[string]string {
	root, err := tree.Compare(s.template, s.live)
	require.NoError(s.t, err)
	authors := map[string]string{}
	for n := range root.All {
		if edit, _ := record.EditAt(n); n.IsLeaf() {
			authors[n.Address()] = edit.By
		}
	}
	return authors
}

func TestEachVersionHasItsOwnAuthor(t *testing.T) {
	s := newStory(t)
	s.edit("first", `[{op: add, path: /spec/info/0/value, value: "2"}]`)
	s.edit("second", `[{op: add, path: /spec/info/1/value, value: "2"}, {op: remove, path: /metadata/labels/a}]`)
	s.template.Labels["b"] = "2"
	want := map[string]string{"/spec/info/[a]/value": "first", "/spec/info/[b]/value": "second", "/metadata/labels/a": Unknown, "/metadata/labels/b": ""}
	assert.Equal(t, want, s.authors(s.record))

	want["/spec/info/[a]/value"] = "second"
	assert.Equal(t, want, s.authors(Open(s.live, time.Now())), "where versions were not seen, a list's changes are its owner's")
}

func TestOwningAFieldIsNoEdit(t *testing.T) {
	s := newStory(t)
	previous := s.live.DeepCopy()
	s.live.ManagedFields = append(s.live.ManagedFields, s.live.ManagedFields[0]) // as after a server-side apply of equal values
	s.live.ManagedFields[1].Manager = "applier"
	s.template.Labels["a"], s.template.Spec.Info[0].Value = "2", "2"
	for _, record := range []*Record{s.record.Observe(previous, s.live, time.Now()), Open(s.live, time.Now())} {
		assert.Equal(t, map[string]string{"/metadata/labels/a": "", "/spec/info/[a]/value": ""}, s.authors(record))
	}
}

func TestAWebhooksChangeIsNotTheNextManagers(t *testing.T) {
	s := newStory(t)
	sent := s.live.DeepCopy()
	s.live.Spec.Info[0].Value = "mutated"
	s.record = s.record.Written(nil, sent, s.live, time.Now())
	s.edit("updater", `[{op: add, path: /spec/info/1/value, value: "2"}]`)
	assert.Equal(t, map[string]string{"/spec/info/[a]/value": Unknown, "/spec/info/[b]/value": "updater"}, s.authors(s.record))
}

func TestABusyStrangerDoesNotPushAnEditOutOfTheHistory(t *testing.T) {
	s := newStory(t)
	s.edit("updater", "metadata: {labels: {a: kept}}")
	for i := range 100 {
		s.edit("stranger", fmt.Sprintf("metadata: {labels: {a: s%d}}", i))
	}
	changes := s.record.history["/metadata/labels/a"]
	assert.Len(t, changes, 16)
	assert.Equal(t, []any{"updater", "kept"}, []any{changes[0].By, changes[1].Was.Value})
}

func TestCrowdsAreJoinedBeforeOtherEntries(t *testing.T) {
	entries := []Entry{{Address: "/spec/sources/0/helm/parameters/[tag]/value", By: "updater"}}
	for i := range 5000 {
		entries = append(entries, Entry{Address: fmt.Sprintf("/spec/sources/0/helm/valuesObject/k%d", i), By: fmt.Sprint("bot-", i%2)})
	}
	text := encodeWithin(MaxBytes, entries, nil, tree.Map{})
	stored, err := decode(text)
	require.NoError(t, err)
	assert.Equal(t, []Entry{
		entries[0], {Address: "/spec/sources/0/helm/valuesObject", By: Unknown, Presumed: true, Subtree: true},
	}, stored.entries())
}
