package pass

import (
	"context"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/refuse"
)

// A passClient is the reconciler's client. It sends each call that it knows to the code for that
// kind of object, and refuses the others.
type passClient struct {
	client.Client // refuses
	pass          *Pass

	listed   map[string]*live.Application // by the last List
	projects map[client.ObjectKey]project
}

// A project is the answer to a Get. The reconciler asks once for each Application.
type project struct {
	found *v1alpha1.AppProject
	err   error
}

func newClient(p *Pass) *passClient {
	return &passClient{Client: refuse.Client(p.runner.Reconciler.Client), pass: p, projects: map[client.ObjectKey]project{}}
}

func (c *passClient) isOurSet(key client.ObjectKey) bool {
	return key == client.ObjectKeyFromObject(c.pass.Set)
}

func (c *passClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch object := object.(type) {
	case *v1alpha1.ApplicationSet:
		if c.isOurSet(key) {
			c.pass.sets.view(object)
			return nil
		}
	case *v1alpha1.Application:
		if key.Namespace == c.pass.Set.Namespace {
			return c.getApplication(key, object)
		}
	case *v1alpha1.AppProject:
		known, asked := c.projects[key]
		if !asked {
			known.found = &v1alpha1.AppProject{}
			known.err = c.pass.runner.Reconciler.Get(ctx, key, known.found, options...)
			c.projects[key] = known
		}
		*object = *known.found
		return known.err
	}
	return c.Client.Get(ctx, key, object, options...)
}

func (c *passClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	apps, ok := list.(*v1alpha1.ApplicationList)
	if !ok || asked.Namespace != c.pass.Set.Namespace || asked.LabelSelector != nil ||
		asked.FieldSelector == nil || asked.FieldSelector.String() != ".metadata.controller="+c.pass.Set.Name {
		return c.Client.List(ctx, list, options...)
	}
	c.listApplications(apps)
	return nil
}

func (c *passClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if app, ok := object.(*v1alpha1.Application); ok && c.pass.Item(app.Name) != nil {
		return c.pass.create(ctx, c.pass.Item(app.Name), app)
	}
	return c.Client.Create(ctx, object, options...)
}

func (c *passClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	switch object := object.(type) {
	case *v1alpha1.ApplicationSet:
		if c.isOurSet(client.ObjectKeyFromObject(object)) && c.pass.Set.DeletionTimestamp != nil {
			return c.pass.sets.finalize(ctx, object)
		}
	case *v1alpha1.Application:
		if c.listed[object.Name] != nil {
			return c.letGo(ctx, object)
		}
	}
	return c.Client.Update(ctx, object, options...)
}

func (c *passClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	switch object := object.(type) {
	case *v1alpha1.ApplicationSet:
		if c.isOurSet(client.ObjectKeyFromObject(object)) {
			return c.pass.sets.patch(ctx, object, patch)
		}
	case *v1alpha1.Application:
		if item := c.pass.Item(object.Name); item != nil {
			return c.pass.update(ctx, item, object)
		} else if c.listed[object.Name] != nil {
			return c.letGo(ctx, object)
		}
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

func (c *passClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if app, ok := object.(*v1alpha1.Application); ok && c.listed[app.Name] != nil {
		if err := c.listed[app.Name].Unreadable; err != nil {
			return err
		}
		return c.pass.runner.Writer.Delete(ctx, app, new(client.DeleteOptions).ApplyOptions(options).AsDeleteOptions())
	}
	return c.Client.Delete(ctx, object, options...)
}

func (c *passClient) Status() client.SubResourceWriter { return statusWriter{c.Client.Status(), c} }

type statusWriter struct {
	client.SubResourceWriter // refuses
	client                   *passClient
}

func (w statusWriter) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	if set, ok := object.(*v1alpha1.ApplicationSet); ok && w.client.isOurSet(client.ObjectKeyFromObject(set)) {
		return w.client.pass.sets.updateStatus(ctx, set)
	}
	return w.SubResourceWriter.Update(ctx, object, options...)
}
