package kept

import (
	"context"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

const stillAsked = "; the request stands, in the annotation " + tree.ReleaseAnnotation

// await closes every request. It polls, as the right to watch is not one that it asks for.
func (c *Cluster) await(ctx context.Context, requests []*request, patience time.Duration, progress *terminal.Progress) error {
	// After a quiet while, the sets are asked whether there is any point in waiting.
	const shortestPause, longestPause, quiet = 20 * time.Millisecond, time.Second, 2 * time.Second
	progress.Begin("released %d of %d Applications", len(requests))
	open, lastAnswer, askedSets := slices.Clone(requests), time.Now(), false
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		if err := c.poll(ctx, open); err != nil {
			return err
		}
		if time.Since(lastAnswer) > min(quiet, patience) && !askedSets {
			askedSets = true
			c.giveUpOnHeldSets(ctx, open)
		}
		open = slices.DeleteFunc(open, func(r *request) bool {
			if !r.open() {
				lastAnswer, askedSets = time.Now(), false
				progress.Step()
			}
			return !r.open()
		})
		if len(open) == 0 || time.Since(lastAnswer) > patience {
			break
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for _, r := range open {
		r.failure = "the controller has not answered: it is not running, its --policy allows no updates, or the Application is held or invalid" + stillAsked
	}
	return nil
}

// poll closes the requests that the controller has answered, which it does by removing the annotation.
func (c *Cluster) poll(ctx context.Context, requests []*request) error {
	const mostByName = 10
	current := map[types.NamespacedName]*metav1.ObjectMeta{}
	listed := map[string]bool{}
	for _, r := range requests {
		if !r.open() {
			continue
		}
		key, options := r.rows[0].key, metav1.ListOptions{}
		if len(requests) <= mostByName {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", key.Name).String()
		}
		if !listed[key.Namespace+"/"+options.FieldSelector] {
			listed[key.Namespace+"/"+options.FieldSelector] = true
			list, err := c.applications(key.Namespace).List(ctx, options)
			if err != nil {
				return err
			}
			for i, item := range list.Items {
				current[types.NamespacedName{Namespace: item.Namespace, Name: item.Name}] = &list.Items[i].ObjectMeta
			}
		}
		r.check(current[key])
	}
	return nil
}

func (r *request) check(app *metav1.ObjectMeta) {
	if app == nil {
		r.failure = "it has been deleted"
		return
	} else if _, waiting := app.Annotations[tree.ReleaseAnnotation]; waiting {
		return
	}
	record := ledger.Open(&v1alpha1.Application{ObjectMeta: *app}, time.Now())
	if r.done = !slices.ContainsFunc(r.rows, func(row Row) bool { return record.Entry(row.address) != nil }); !r.done {
		r.failure = "it is still kept: it has been edited again, or the ApplicationSet has an InvalidRelease event that says why"
	}
}

// giveUpOnHeldSets closes the requests whose set is known to take no updates. Without the right to read
// sets, it closes none.
func (c *Cluster) giveUpOnHeldSets(ctx context.Context, requests []*request) {
	reader, sets := live.NewSets(c.argoCD, ""), map[types.NamespacedName]*v1alpha1.ApplicationSet{}
	for _, r := range requests {
		key := r.rows[0].set
		if _, read := sets[key]; !read {
			sets[key], _ = reader.Get(ctx, key)
		}
		set := sets[key]
		if set == nil || !r.open() {
			continue
		}
		if policy := set.Spec.SyncPolicy; policy != nil && policy.ApplicationsSync != nil && !policy.ApplicationsSync.AllowUpdate() {
			r.failure = "its ApplicationSet's policy " + string(*policy.ApplicationsSync) + " allows no updates"
			if c.annotate(ctx, r.rows[0].key, nil) != nil { // or it would act whenever the policy changes
				r.failure += stillAsked
			}
		} else if why := whyHeld(set); why != "" {
			r.failure = why + stillAsked
		}
	}
}

func whyHeld(set *v1alpha1.ApplicationSet) string {
	for _, condition := range set.Status.Conditions {
		switch {
		case condition.Reason == pass.HoldReason:
			return condition.Message
		case condition.Type == v1alpha1.ApplicationSetConditionParametersGenerated && condition.Status == v1alpha1.ApplicationSetConditionStatusFalse:
			return "updates are held, as its ApplicationSet cannot be generated: " + condition.Message
		}
	}
	return ""
}
