package inspect

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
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
	Action  string   `json:"action"`
	Changes []Change `json:"changes,omitempty"`
	// Also holds, in words, what an update does besides its Changes.
	Also []string `json:"also,omitempty"`
	// Patch is the JSON patch of an update, and Object the body of a create.
	Patch  []live.Operation      `json:"patch,omitempty"`
	Object *v1alpha1.Application `json:"object,omitempty"`

	name        string
	live        *live.Application
	differences []merge.Difference
}

// A Change is one to a field.
type Change struct {
	Path string `json:"path"`
	From Value  `json:"from,omitempty"`
	To   Value  `json:"to,omitempty"`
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
	w.Application, w.ApplicationSet, w.name, w.live = key.String(), r.set, app.Name, r.store.Get(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writes == nil {
		r.writes = map[string]Write{}
	}
	r.writes[app.Name] = w
}

func (r *recorder) Create(_ context.Context, app *v1alpha1.Application) error {
	r.record(app, Write{Action: actionCreate, Object: app})
	return nil
}

func (r *recorder) Delete(_ context.Context, app *v1alpha1.Application, _ *metav1.DeleteOptions) error {
	if app.DeletionTimestamp == nil {
		r.record(app, Write{Action: actionDelete})
	}
	return nil
}

func (r *recorder) Update(_ context.Context, base *live.Application, plan live.Plan) (bool, error) {
	if base.Unreadable != nil {
		return false, base.Unreadable
	}
	target, err := plan(base)
	if err != nil {
		return false, err
	}
	w := Write{Action: actionUpdate}
	if w.Patch, err = live.Changes(&base.Application, target); err != nil || w.Patch == nil {
		return false, err
	}
	if w.differences, err = merge.Compare(target, &base.Application); err != nil {
		return false, err
	}
	if !reflect.DeepEqual(base.OwnerReferences, target.OwnerReferences) {
		w.Also = append(w.Also, "changes its owner")
	}
	if !reflect.DeepEqual(base.Operation, target.Operation) {
		w.Also = append(w.Also, "starts a sync")
	}
	if base.Annotations[merge.LedgerAnnotation] != target.Annotations[merge.LedgerAnnotation] {
		w.Also = append(w.Also, "updates the ledger")
	}
	r.record(&base.Application, w)
	return true, nil
}

// sorted returns the writes by name, with who set each value that they replace.
func (r *recorder) sorted(p *pass.Pass) []Write {
	var writes []Write
	for _, name := range slices.Sorted(maps.Keys(r.writes)) {
		w := r.writes[name]
		var decided []merge.Difference
		if item := p.Item(name); item != nil {
			decided = item.Result.Differences
		}
		managers := make(map[string][]string, len(decided))
		for _, d := range decided {
			managers[d.Path] = slices.DeleteFunc(slices.Clone(d.Managers), func(m string) bool { return m == globalignore.OwnManager })
		}
		for _, d := range w.differences {
			w.Changes = append(w.Changes, Change{pathOf(d), valueOf(d.Live, d.InLive), valueOf(d.Generated, d.InGenerated), managers[d.Path]})
		}
		writes = append(writes, w)
	}
	return writes
}
