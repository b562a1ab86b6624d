package live

import (
	"context"
	"maps"

	"k8s.io/client-go/tools/cache"
)

// Watch keeps the store current until the context ends. It calls onChange, possibly from several
// goroutines, after each change that was not the store's own write. Old is nil for a new
// Application, and updated for a deleted one.
func (s *Store) Watch(ctx context.Context, onChange func(old, updated *Application)) {
	s.onChange = onChange
	cache.NewReflectorWithOptions(s.resource.listWatch(), &Application{}, feed{s}, cache.ReflectorOptions{Name: "applications"}).RunWithContext(ctx)
}

// Synced is closed once the store has been filled.
func (s *Store) Synced() <-chan struct{} { return s.synced }

// A feed is the store as the reflector sees it.
type feed struct{ store *Store }

func (f feed) Add(object any) error { return f.Update(object) }

func (f feed) Update(object any) error {
	f.store.put(object.(*Application))
	return nil
}

func (f feed) Delete(object any) error {
	app := object.(*Application)
	f.store.receive(event{app.Key(), nil, app.ResourceVersion})
	return nil
}

func (f feed) Replace(objects []any, version string) error {
	f.store.mu.RLock()
	gone := maps.Clone(f.store.apps)
	f.store.mu.RUnlock()
	for _, object := range objects {
		app := object.(*Application)
		delete(gone, app.Key())
		f.store.put(app)
	}
	for key := range gone {
		f.store.receive(event{key, nil, version})
	}
	f.store.markSynced()
	return nil
}

func (f feed) Resync() error { return nil }
