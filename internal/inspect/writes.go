package inspect

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

const (
	actionCreate = "create"
	actionUpdate = "update"
	actionDelete = "delete"
)

// A Write is one that the controller would make to an Application.
type Write struct {
	Application    string `json:"application"`
	ApplicationSet string `json:"applicationSet"`
	// Action is create, update or delete.
	Action string `json:"action"`
	// LedgerOnly is true for an update of nothing but the controller's own annotations.
	LedgerOnly bool     `json:"ledgerOnly,omitempty"`
	Changes    []Change `json:"changes,omitempty"`
	// Also holds, in words, what an update does besides its Changes.
	Also []string `json:"also,omitempty"`
	// Patch is the JSON patch of an update, and Object the body of a create.
	Patch  []live.Operation      `json:"patch,omitempty"`
	Object *v1alpha1.Application `json:"object,omitempty"`

	name    string
	changed []*tree.Node // with the target as their base
}

// A Change is one to a field.
type Change struct {
	Path string         `json:"path"`
	From terminal.Value `json:"from,omitempty"`
	To   terminal.Value `json:"to,omitempty"`
	// Managers are those, other than the controller, who set the value that goes.
	Managers []string `json:"managers,omitempty"`
}

// A recorder is a pass.Writer that writes nothing.
type recorder struct {
	set   string
	store *live.Store

	mu     sync.Mutex
	writes map[string]Write
}

func (r *recorder) record(app *v1alpha1.Application, w Write) {
	key := client.ObjectKeyFromObject(app)
	w.Application, w.ApplicationSet, w.name = key.String(), r.set, app.Name
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writes == nil {
		r.writes = map[string]Write{}
	}
	r.writes[app.Name] = w
}

func (r *recorder) Create(_ context.Context, target live.Target) (*live.Application, error) {
	r.record(target.Application, Write{Action: actionCreate, Object: target.Application})
	return nil, nil
}

func (r *recorder) Delete(_ context.Context, app *v1alpha1.Application, _ *metav1.DeleteOptions) error {
	if app.DeletionTimestamp == nil {
		r.record(app, Write{Action: actionDelete})
	}
	return nil
}

func (r *recorder) Update(_ context.Context, key types.NamespacedName, plan live.Plan) (*live.Application, error) {
	current := r.store.Get(key)
	if current.Unreadable != nil {
		return nil, current.Unreadable
	}
	target, err := plan(current)
	if err != nil {
		return nil, err
	}
	w := Write{Action: actionUpdate}
	if w.Patch, err = live.Changes(&current.Application, target.Application); err != nil || w.Patch == nil {
		return nil, err
	}
	if w.changed, err = changedFields(target.Application, &current.Application); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(current.OwnerReferences, target.OwnerReferences) {
		w.Also = append(w.Also, "changes its owner")
	}
	if !reflect.DeepEqual(current.Operation, target.Operation) {
		w.Also = append(w.Also, "starts a sync")
	}
	w.LedgerOnly = w.changed == nil && w.Also == nil && slices.Equal(current.Finalizers, target.Finalizers)
	if current.Annotations[tree.LedgerAnnotation] != target.Annotations[tree.LedgerAnnotation] {
		w.Also = append(w.Also, "updates the ledger")
	}
	r.record(&current.Application, w)
	return nil, nil
}

// changedFields returns the leaves in which two Applications differ.
func changedFields(base, live *v1alpha1.Application) (leaves []*tree.Node, err error) {
	root, err := tree.Compare(base, live)
	if root == nil {
		return nil, err
	}
	for n := range root.All {
		if n.IsLeaf() {
			leaves = append(leaves, n)
		}
	}
	return leaves, nil
}

// sorted returns the writes by name, with who set each value that they replace.
func (r *recorder) sorted(p *pass.Pass) []Write {
	var writes []Write
	for _, name := range slices.Sorted(maps.Keys(r.writes)) {
		w, managers := r.writes[name], map[string][]string{}
		if item := p.Item(name); item != nil {
			for _, d := range item.Result.Differences {
				managers[d.LivePointer()] = managersOf(d)
			}
		}
		for _, n := range w.changed {
			w.Changes = append(w.Changes, Change{pathOf(n), terminal.ValueOf(n.Live, n.InLive), terminal.ValueOf(n.Base, n.InBase), managers[n.LivePointer()]})
		}
		writes = append(writes, w)
	}
	return writes
}
