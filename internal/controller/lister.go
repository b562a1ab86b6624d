package controller

import (
	"context"

	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A setLister lists the cached ApplicationSets without copying them, as each scrape of the
// metrics reads them all. Never change what it returns.
type setLister struct{ utils.AppsetLister }

func (l *setLister) List(labels.Selector) ([]*v1alpha1.ApplicationSet, error) {
	return listSets(context.Background(), l.Client)
}

func listSets(ctx context.Context, c client.Reader) ([]*v1alpha1.ApplicationSet, error) {
	var list v1alpha1.ApplicationSetList
	err := c.List(ctx, &list, client.UnsafeDisableDeepCopy)
	sets := make([]*v1alpha1.ApplicationSet, len(list.Items))
	for i := range list.Items {
		sets[i] = &list.Items[i]
	}
	return sets, err
}
