package pass

import (
	"context"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
)

// A passClient is the reconciler's client. It sends each kind of object to the code that knows it.
type passClient struct {
	client.Client
	pass *Pass

	listed   map[string]*live.Application // by the last List
	projects map[client.ObjectKey]error
}

func (c *passClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch object := object.(type) {
	case *v1alpha1.ApplicationSet:
		c.pass.sets.view(object)
		return nil
	case *v1alpha1.Application:
		return c.getApplication(key, object)
	case *v1alpha1.AppProject: // the reconciler asks for each Application, only to see that it exists
		if _, asked := c.projects[key]; !asked {
			if c.projects == nil {
				c.projects = map[client.ObjectKey]error{}
			}
			c.projects[key] = c.Client.Get(ctx, key, object, options...)
		}
		return c.projects[key]
	default:
		return c.Client.Get(ctx, key, object, options...)
	}
}

func (c *passClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if apps, ok := list.(*v1alpha1.ApplicationList); ok {
		c.listApplications(apps)
		return nil
	}
	return c.Client.List(ctx, list, options...)
}

func (c *passClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if app, ok := object.(*v1alpha1.Application); ok {
		return c.pass.runner.Writer.Create(ctx, app)
	}
	return c.Client.Create(ctx, object, options...)
}

func (c *passClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if app, ok := object.(*v1alpha1.Application); ok {
		return c.release(ctx, app)
	}
	return c.Client.Update(ctx, object, options...) // a terminating set, which has no view
}

func (c *passClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	switch object := object.(type) {
	case *v1alpha1.ApplicationSet:
		return c.pass.sets.patch(ctx, object, patch)
	case *v1alpha1.Application:
		if item := c.pass.Item(object.Name); item != nil {
			return c.pass.update(ctx, item, object)
		}
		return c.release(ctx, object)
	default:
		return c.Client.Patch(ctx, object, patch, options...)
	}
}

func (c *passClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if app, ok := object.(*v1alpha1.Application); ok {
		return c.pass.runner.Writer.Delete(ctx, app, new(client.DeleteOptions).ApplyOptions(options).AsDeleteOptions())
	}
	return c.Client.Delete(ctx, object, options...)
}

func (c *passClient) Status() client.SubResourceWriter {
	return statusWriter{c.Client.Status(), c.pass.sets}
}

type statusWriter struct {
	client.SubResourceWriter
	sets *setClient
}

func (w statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.sets.updateStatus(ctx, object.(*v1alpha1.ApplicationSet))
}
