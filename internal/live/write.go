package live

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// ErrContended says that an Application kept changing while it was to be updated.
var ErrContended = errors.New("each try met a conflict")

// A Target is what an Application is to become.
type Target struct {
	// Application has the labels, annotations, finalizers, owner references, spec and operation.
	*v1alpha1.Application
	// Record is the settled one that goes with it.
	Record *ledger.Record
}

// A Plan makes the target for a version of an Application.
type Plan func(current *Application) (Target, error)

// A turn is one writer's hold on an Application. The watch may report the write before the reply does,
// and only the reply tells that it is ours, so the watch's events wait until the turn is over.
type turn struct {
	postponed []event
	over      chan struct{}
}

// inTurn runs a write on the current version, which may be nil, and stores its reply, if it returns one.
func (s *Store) inTurn(key types.NamespacedName, write func(current *Application) *Application) {
	t := &turn{over: make(chan struct{})}
	s.mu.Lock()
	for other := s.writing[key]; other != nil; other = s.writing[key] {
		s.mu.Unlock()
		<-other.over
		s.mu.Lock()
	}
	s.writing[key] = t
	current := s.apps[key]
	s.mu.Unlock()

	var reply *Application
	defer func() { // after a panic too, which the reconciler recovers from
		s.mu.Lock()
		if reply != nil && !s.dryRun {
			reply.replied = true
			s.replace(key, reply)
		}
		var changes []change
		for _, e := range t.postponed {
			changes = s.apply(changes, e)
		}
		delete(s.writing, key)
		s.mu.Unlock()
		close(t.over)
		s.tell(changes)
	}()
	reply = write(current)
}

// send makes a write, and gives the reply its record.
func (s *Store) send(ctx context.Context, request *rest.Request, body any, current *Application, target Target) (*Application, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	reply, err := s.resource.do(ctx, request.Body(text))
	if err != nil {
		return nil, err
	}
	var previous *v1alpha1.Application
	if current != nil {
		previous = &current.Application
	}
	reply.record.Store(target.Record.Written(previous, target.Application, &reply.Application, time.Now()))
	return reply, nil
}

// Create creates an Application, and returns it as it was stored.
func (s *Store) Create(ctx context.Context, target Target) (stored *Application, err error) {
	request := s.resource.client.Post().Namespace(target.Namespace).Resource(application.ApplicationPlural).SetHeader("Content-Type", "application/json")
	s.inTurn(client.ObjectKeyFromObject(target), func(*Application) *Application {
		stored, err = s.send(ctx, request, target.Application, nil, target)
		return stored
	})
	return stored, err
}

// Update patches an Application as planned, and returns it as it was stored, or nil if there was nothing to write.
//
// No patch lands on a state that it was not planned for. The first carries the resourceVersion. After
// a conflict, the patch tests every part but status instead, so that no rate of status writes can
// starve it. If that fails too, there has been an edit, and the next try waits for the watch to bring it.
func (s *Store) Update(ctx context.Context, key types.NamespacedName, plan Plan) (*Application, error) {
	const attempts = 5
	for attempt := range attempts {
		var tried, stored *Application
		var err error
		s.inTurn(key, func(current *Application) *Application {
			tried = current
			stored, err = s.patch(ctx, key, current, plan, attempt > 0)
			return stored
		})
		if apierrors.IsNotFound(err) && tried != nil {
			s.evict(key, tried.UID)
		}
		if !apierrors.IsConflict(err) && !apierrors.IsInvalid(err) { // a patch that does not apply is "invalid"
			return stored, err
		}
		if attempt == 0 && apierrors.IsConflict(err) {
			continue
		}

		fresh, readErr := s.resource.get(ctx, key)
		switch {
		case readErr != nil:
			return nil, readErr
		case apierrors.IsInvalid(err) && (fresh.ResourceVersion == tried.ResourceVersion || attempt == attempts-1 && samePlannable(fresh, tried)):
			return nil, err
		case !s.await(ctx, fresh):
			return nil, ErrContended
		}
	}
	return nil, ErrContended
}

func (s *Store) patch(ctx context.Context, key types.NamespacedName, current *Application, plan Plan, despiteStatus bool) (*Application, error) {
	if current == nil {
		return nil, apierrors.NewNotFound(v1alpha1.Resource(application.ApplicationKind), key.Name)
	} else if current.Unreadable != nil {
		return nil, current.Unreadable
	}
	target, err := plan(current)
	if err != nil {
		return nil, err
	}
	changes, err := Changes(&current.Application, target.Application)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if len(current.ManagedFields) == 0 && target.Annotations[tree.LedgerAnnotation] != "" {
		changes = append(changes, trackManagersAgain)
	}
	guards := current.sameVersion()
	if despiteStatus {
		if guards, err = current.sameButStatus(); err != nil {
			return nil, err
		}
	}
	return s.send(ctx, s.resource.at(s.resource.client.Patch(types.JSONPatchType), key), append(guards, changes...), current, target)
}

// await reports whether the watch reaches a version in good time.
func (s *Store) await(ctx context.Context, version *Application) bool {
	const pause, patience = 2 * time.Millisecond, 5 * time.Second
	return wait.PollUntilContextTimeout(ctx, pause, patience, true, func(context.Context) (bool, error) {
		current := s.Get(version.Key())
		return current == nil || !Newer(version.ResourceVersion, current.ResourceVersion), nil
	}) == nil
}

// Delete deletes an Application. One that is already gone is no error.
func (s *Store) Delete(ctx context.Context, app *v1alpha1.Application, options *metav1.DeleteOptions) error {
	key := client.ObjectKeyFromObject(app)
	if s.dryRun { // with a body, the API server reads no options from the URL
		options.DryRun = []string{metav1.DryRunAll}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	err = s.resource.at(s.resource.client.Delete(), key).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
	if apierrors.IsNotFound(err) || err == nil && len(app.Finalizers) == 0 && !s.dryRun {
		s.evict(key, app.UID)
		return nil
	}
	return err
}

// evict drops an Application that is known to be gone, ahead of the watch.
func (s *Store) evict(key types.NamespacedName, uid types.UID) {
	if old := s.Get(key); old != nil && old.UID == uid {
		s.receive(event{key, nil, old.ResourceVersion})
	}
}
