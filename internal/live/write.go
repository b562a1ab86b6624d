package live

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// ErrContended says that an Application kept changing while it was to be updated.
var ErrContended = errors.New("each try met a conflict")

// A Plan says what a version of an Application should become: its labels, annotations, finalizers,
// owner references, spec and operation.
type Plan func(current *Application) (*v1alpha1.Application, error)

// Read gets an Application from the API server, and returns the newest version known.
func (s *Store) Read(ctx context.Context, key types.NamespacedName) (*Application, error) {
	app, err := s.resource.get(ctx, key)
	if err != nil {
		return nil, err
	}
	if stored := s.put(app, false); stored != nil {
		return stored, nil
	}
	return app, nil
}

func (s *Store) write(ctx context.Context, request *rest.Request, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	app, err := s.resource.do(ctx, request.Body(text))
	if err == nil && !s.dryRun {
		s.put(app, false)
	}
	return err
}

// Create creates an Application.
func (s *Store) Create(ctx context.Context, app *v1alpha1.Application) error {
	return s.write(ctx, s.resource.client.Post().Namespace(app.Namespace).Resource(application.ApplicationPlural).
		SetHeader("Content-Type", "application/json"), app)
}

// Update patches an Application as planned, and reports whether there was anything to write.
//
// No patch lands on a state that it was not planned for. The first carries the resourceVersion of
// base. After a conflict the Application is read and planned again, and the patch tests every part
// but status instead, so that no rate of status writes can starve it.
func (s *Store) Update(ctx context.Context, base *Application, plan Plan) (written bool, err error) {
	const attempts = 5
	defer func() {
		if apierrors.IsNotFound(err) {
			s.evict(base.Key(), base.UID)
		}
	}()
	current := base
	for attempt := range attempts {
		if current.Unreadable != nil {
			return false, current.Unreadable
		}
		target, err := plan(current)
		if err != nil {
			return false, err
		}
		changes, err := Changes(&current.Application, target)
		if err != nil || len(changes) == 0 {
			return false, err
		}
		guards := current.sameVersion()
		if attempt > 0 {
			if guards, err = current.sameButStatus(); err != nil {
				return false, err
			}
		}

		err = s.write(ctx, s.resource.at(s.resource.client.Patch(types.JSONPatchType), base.Key()), append(guards, changes...))
		if !apierrors.IsConflict(err) && !apierrors.IsInvalid(err) { // a patch that does not apply is "invalid"
			return err == nil, err
		}
		fresh, readErr := s.Read(ctx, base.Key())
		if readErr != nil {
			return false, readErr
		}
		if apierrors.IsInvalid(err) && (fresh.ResourceVersion == current.ResourceVersion || attempt == attempts-1 && samePlannable(fresh, current)) {
			return false, err
		}
		current = fresh
	}
	return false, ErrContended
}

// Delete deletes an Application. One that is already gone is no error.
func (s *Store) Delete(ctx context.Context, app *v1alpha1.Application, options *metav1.DeleteOptions) error {
	key := types.NamespacedName{Namespace: app.Namespace, Name: app.Name}
	if s.dryRun { // with a body, the API server reads no options from the URL
		options.DryRun = []string{metav1.DryRunAll}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	request := s.resource.at(s.resource.client.Delete(), key).SetHeader("Content-Type", "application/json").Body(body)
	err = request.Do(ctx).Error()
	if apierrors.IsNotFound(err) || err == nil && len(app.Finalizers) == 0 && !s.dryRun {
		s.evict(key, app.UID)
		return nil
	}
	return err
}

func (s *Store) evict(key types.NamespacedName, uid types.UID) {
	s.remove(key, func(old *Application) bool { return old.UID == uid })
}
