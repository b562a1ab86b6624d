package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	log "github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/rest"

	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Store holds the newest known version of each Application, and its record.
//
// A record must see every version in order. So versions come only from the watch, and from replies
// to writes that were guarded to follow the version in the store. A pass thereby always sees the
// writes of the one before.
type Store struct {
	resource resource[*Application]
	packer   packer
	dryRun   bool
	onChange func(old, updated *Application)

	synced     chan struct{}
	markSynced func()

	mu      sync.RWMutex
	apps    map[types.NamespacedName]*Application
	byOwner map[types.NamespacedName]map[string]*Application
	writing map[types.NamespacedName]*turn
}

// NewStore returns a store of one namespace, or with "" of all. The client is one for
// argoproj.io/v1alpha1. With dryRun, replies to writes are not stored.
func NewStore(client rest.Interface, namespace string, dryRun bool) *Store {
	s := &Store{
		dryRun: dryRun, onChange: func(_, _ *Application) {}, synced: make(chan struct{}),
		apps: map[types.NamespacedName]*Application{}, byOwner: map[types.NamespacedName]map[string]*Application{},
		writing: map[types.NamespacedName]*turn{},
	}
	s.resource = resource[*Application]{client, namespace, application.ApplicationPlural, s.decode}
	s.markSynced = sync.OnceFunc(func() { close(s.synced) })
	return s
}

func (s *Store) decode(text []byte) (*Application, error) {
	app, err := decode(text)
	if err == nil {
		app.packed = s.packer.pack(text, app.Status.OperationState != nil)
	}
	return app, err
}

// Load fills the store once, in place of Watch.
func (s *Store) Load(ctx context.Context) error {
	_, err := s.resource.list(ctx, metav1.ListOptions{}, s.put)
	return err
}

// Scan visits the Applications that match, and holds none. They have no record.
func Scan(ctx context.Context, client rest.Interface, namespace string, options metav1.ListOptions, visit func(*Application)) error {
	_, err := resource[*Application]{client, namespace, application.ApplicationPlural, decode}.list(ctx, options, visit)
	return err
}

// Read gets one Application from the API server, in place of Load.
func (s *Store) Read(ctx context.Context, key types.NamespacedName) (*Application, error) {
	app, err := s.resource.get(ctx, key)
	if err != nil {
		return nil, err
	}
	s.put(app)
	return s.Get(key), nil
}

// Get returns nil for an Application that does not exist.
func (s *Store) Get(key types.NamespacedName) *Application {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.apps[key]
}

// Owned returns the Applications that an ApplicationSet controls, by name.
func (s *Store) Owned(set types.NamespacedName) []*Application {
	s.mu.RLock()
	apps := slices.Collect(maps.Values(s.byOwner[set]))
	s.mu.RUnlock()
	slices.SortFunc(apps, func(a, b *Application) int { return strings.Compare(a.Name, b.Name) })
	return apps
}

// Records returns those of an ApplicationSet's Applications that have entries, by name.
func (s *Store) Records(set types.NamespacedName) map[string]*ledger.Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var records map[string]*ledger.Record
	for name, app := range s.byOwner[set] {
		if record := app.Record(); len(record.Entries()) > 0 {
			if records == nil {
				records = map[string]*ledger.Record{}
			}
			records[name] = record
		}
	}
	return records
}

// Settle replaces an Application's record with a settled one, unless there has been an edit since.
func (s *Store) Settle(key types.NamespacedName, old, settled *ledger.Record) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if app := s.apps[key]; app != nil {
		app.record.CompareAndSwap(old, settled)
	}
}

// Newer reports whether resourceVersion a is surely later than b.
func Newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// An event is what the API server says of an Application as of a resourceVersion. App is nil if it does not exist.
type event struct {
	key     types.NamespacedName
	app     *Application
	version string
}

// A change is one to tell the store's user of, once the lock is free.
type change struct{ old, updated *Application }

// put takes in a version that the API server has told of.
func (s *Store) put(app *Application) { s.receive(event{app.Key(), app, app.ResourceVersion}) }

func (s *Store) receive(e event) {
	s.mu.Lock()
	var changes []change
	if t := s.writing[e.key]; t != nil {
		t.postponed = append(t.postponed, e)
	} else {
		changes = s.apply(nil, e)
	}
	s.mu.Unlock()
	s.tell(changes)
}

func (s *Store) tell(changes []change) {
	for _, c := range changes {
		if c.updated != nil && c.updated.Unreadable != nil && (c.old == nil || c.old.Unreadable == nil) {
			log.WithField("application", c.updated.Key()).WithError(c.updated.Unreadable).Error("an Application is left alone until it is mended")
		}
		s.onChange(c.old, c.updated)
	}
}

// apply takes in an event, unless a reply has already told of it or of a later state.
func (s *Store) apply(changes []change, e event) []change {
	old := s.apps[e.key]
	switch {
	case old == nil && e.app == nil, old != nil && old.replied && Newer(old.ResourceVersion, e.version):
		return changes
	case old != nil && e.app != nil && old.ResourceVersion == e.version:
		old.replied = false
		return changes
	case e.app != nil:
		if old != nil && tree.Identical(&old.Application, &e.app.Application) {
			e.app.Spec, e.app.Labels = old.Spec, old.Labels // others share them, as a pass's generation does
		}
		e.app.record.Store(follow(old, e.app))
	}
	s.replace(e.key, e.app)
	return append(changes, change{old, e.app})
}

// follow returns the record of a version that someone else wrote.
func follow(old, app *Application) *ledger.Record {
	_, owned := app.Owner()
	switch {
	case old == nil || old.UID != app.UID || old.Unreadable != nil || app.Unreadable != nil:
		return ledger.Open(&app.Application, time.Now())
	case !owned && len(old.Record().Entries()) == 0: // no pass would ever settle its history
		return ledger.Open(&app.Application, time.Now())
	default:
		return old.Record().Observe(&old.Application, &app.Application, time.Now())
	}
}

// replace stores an Application, or with nil drops it.
func (s *Store) replace(key types.NamespacedName, app *Application) {
	if old := s.apps[key]; old != nil {
		delete(s.apps, key)
		if owner, ok := old.Owner(); ok {
			if delete(s.byOwner[owner], key.Name); len(s.byOwner[owner]) == 0 {
				delete(s.byOwner, owner)
			}
		}
	}
	if app == nil {
		return
	}
	s.apps[key] = app
	if owner, ok := app.Owner(); ok {
		if s.byOwner[owner] == nil {
			s.byOwner[owner] = map[string]*Application{}
		}
		s.byOwner[owner][key.Name] = app
	}
}
