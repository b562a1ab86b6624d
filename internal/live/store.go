package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	log "github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// A Store holds the newest known version of each Application, from the watch or from the reply to
// a write, so a pass always sees the writes of the one before.
type Store struct {
	resource resource[*Application]
	dryRun   bool
	onChange func(old, updated *Application)

	synced     chan struct{}
	markSynced func()

	mu      sync.RWMutex
	apps    map[types.NamespacedName]*Application
	byOwner map[types.NamespacedName]map[string]*Application
	watched string // the resourceVersion that the watch has reached
}

// NewStore returns a store of one namespace, or with "" of all. The client is one for
// argoproj.io/v1alpha1. With dryRun, replies to writes are not stored.
func NewStore(client rest.Interface, namespace string, dryRun bool) *Store {
	s := &Store{
		resource: resource[*Application]{client, namespace, application.ApplicationPlural, decode},
		dryRun:   dryRun, onChange: func(_, _ *Application) {}, synced: make(chan struct{}),
		apps: map[types.NamespacedName]*Application{}, byOwner: map[types.NamespacedName]map[string]*Application{},
	}
	s.markSynced = sync.OnceFunc(func() { close(s.synced) })
	return s
}

// Watch keeps the store current until the context ends. It calls onChange, possibly from several
// goroutines, after each change to a known Application; updated is nil for a deletion.
func (s *Store) Watch(ctx context.Context, onChange func(old, updated *Application)) {
	s.onChange = onChange
	cache.NewReflectorWithOptions(s.resource.listWatch(), &Application{}, feed{s}, cache.ReflectorOptions{Name: "applications"}).RunWithContext(ctx)
}

// Synced is closed once the store has been filled.
func (s *Store) Synced() <-chan struct{} { return s.synced }

// Load fills the store once, in place of Watch.
func (s *Store) Load(ctx context.Context) error {
	_, err := s.resource.list(ctx, metav1.ListOptions{}, func(app *Application) { s.put(app, false) })
	return err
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

// Newer reports whether resourceVersion a is surely later than b.
func Newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// put stores an Application unless a later state of it is known, and returns the one stored.
func (s *Store) put(app *Application, fromWatch bool) *Application {
	s.mu.Lock()
	old := s.apps[app.Key()]
	known := old != nil && old.ResourceVersion == app.ResourceVersion
	if fromWatch {
		if known {
			old.replied = false
		}
		known = known || old != nil && old.replied && Newer(old.ResourceVersion, app.ResourceVersion)
		s.watched = app.ResourceVersion
	} else {
		known = known || s.watched != "" && !Newer(app.ResourceVersion, s.watched) || old != nil && Newer(old.ResourceVersion, app.ResourceVersion)
	}
	if known {
		s.mu.Unlock()
		return old
	}
	if app.replied = !fromWatch; old != nil {
		app.inherit(old)
		s.unlink(old)
	}
	s.apps[app.Key()] = app
	if owner, ok := app.Owner(); ok {
		if s.byOwner[owner] == nil {
			s.byOwner[owner] = map[string]*Application{}
		}
		s.byOwner[owner][app.Name] = app
	}
	s.mu.Unlock()

	if app.Unreadable != nil && (old == nil || old.Unreadable == nil) {
		log.WithField("application", app.Key()).WithError(app.Unreadable).Error("an Application is left alone until it is mended")
	}
	if old != nil {
		s.onChange(old, app)
	}
	return app
}

// remove drops an Application if gone says so of the version stored.
func (s *Store) remove(key types.NamespacedName, gone func(*Application) bool) {
	s.mu.Lock()
	old := s.apps[key]
	drop := old != nil && gone(old)
	if drop {
		s.unlink(old)
	}
	s.mu.Unlock()
	if drop {
		s.onChange(old, nil)
	}
}

func (s *Store) unlink(app *Application) {
	delete(s.apps, app.Key())
	if owner, ok := app.Owner(); ok {
		if delete(s.byOwner[owner], app.Name); len(s.byOwner[owner]) == 0 {
			delete(s.byOwner, owner)
		}
	}
}

// A feed is the store as the reflector sees it.
type feed struct{ *Store }

func (f feed) Add(object any) error { return f.Update(object) }

func (f feed) Update(object any) error {
	f.put(object.(*Application), true)
	return nil
}

func (f feed) Delete(object any) error {
	app := object.(*Application)
	f.removeAsOf(app.Key(), app.ResourceVersion)
	return nil
}

// removeAsOf drops an Application that did not exist at a resourceVersion, unless we have made it since.
func (f feed) removeAsOf(key types.NamespacedName, version string) {
	f.mu.Lock()
	f.watched = version
	f.mu.Unlock()
	f.remove(key, func(old *Application) bool { return !old.replied || !Newer(old.ResourceVersion, version) })
}

func (f feed) Replace(objects []any, version string) error {
	f.mu.RLock()
	gone := maps.Clone(f.apps)
	f.mu.RUnlock()
	for _, object := range objects {
		delete(gone, object.(*Application).Key())
		f.put(object.(*Application), true)
	}
	for key := range gone {
		f.removeAsOf(key, version)
	}
	f.mu.Lock()
	f.watched = version
	f.mu.Unlock()
	f.markSynced()
	return nil
}

func (f feed) Resync() error { return nil }
