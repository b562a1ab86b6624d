package kept

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Release is what came of handing entries back.
type Release struct {
	DryRun   bool  `json:"dryRun"`
	Released []Row `json:"released"`
	// NotReleased has the Applications that still have some of the entries.
	NotReleased []Failure `json:"notReleased"`
}

// A Failure is why an Application was not released.
type Failure struct {
	Application string `json:"application"`
	Reason      string `json:"reason"`
}

// A request is the release of one Application.
type request struct {
	rows []Row
	// It is open until it is done, or has a failure.
	done    bool
	failure string
}

func (r *request) open() bool { return !r.done && r.failure == "" }

// Release asks the controller to hand entries back, and waits for it. It gives up once patience has
// passed with no answer. Progress counts Applications.
func (c *Cluster) Release(ctx context.Context, list *List, patience time.Duration, progress *terminal.Progress) (*Release, error) {
	var requests []*request
	for _, row := range list.Items {
		if len(requests) == 0 || requests[len(requests)-1].rows[0].key != row.key {
			requests = append(requests, &request{})
		}
		last := requests[len(requests)-1]
		last.rows = append(last.rows, row)
	}

	const parallel = 8
	var asking errgroup.Group
	asking.SetLimit(parallel)
	progress.Begin("asked for %d of %d Applications", len(requests))
	for _, r := range requests {
		asking.Go(func() error {
			defer progress.Step()
			if r.rows[0].ApplicationSet == "" {
				r.failure = "no ApplicationSet owns it"
			} else if err := c.annotate(ctx, r.rows[0].key, new(annotationFor(r.rows))); err != nil {
				r.failure = err.Error()
			}
			return ctx.Err()
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	if err := c.await(ctx, requests, patience, progress); err != nil {
		return nil, err
	}

	release := &Release{Released: []Row{}, NotReleased: []Failure{}}
	for _, r := range requests {
		if r.done {
			release.Released = append(release.Released, r.rows...)
		} else {
			release.NotReleased = append(release.NotReleased, Failure{r.rows[0].Application, r.failure})
		}
	}
	return release, nil
}

// annotationFor names entries by their addresses, which unlike pointers outlast a change to their list.
// A request that is still waiting stays part of it.
func annotationFor(rows []Row) string {
	var items []string
	for _, row := range rows {
		items = append(items, row.address)
	}
	if pending, faults := envconfig.FromRelease("", rows[0].pending); faults == nil {
		items = append(items, slices.DeleteFunc(pending, func(item string) bool { return slices.Contains(items, item) })...)
	}
	text, _ := json.Marshal(items) // of strings
	return string(text)
}

func (c *Cluster) applications(namespace string) metadata.ResourceInterface {
	return c.metadata.Resource(v1alpha1.SchemeGroupVersion.WithResource(application.ApplicationPlural)).Namespace(namespace)
}

// annotate sets an Application's release annotation, or with nil removes it.
func (c *Cluster) annotate(ctx context.Context, key types.NamespacedName, value *string) error {
	var patch struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]*string{tree.ReleaseAnnotation: value}
	text, _ := json.Marshal(patch) // of strings
	_, err := c.applications(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, text, metav1.PatchOptions{FieldManager: "appset-ext-release"})
	return err
}

// DryRun returns what releasing a list would do.
func DryRun(list *List) *Release {
	return &Release{DryRun: true, Released: list.Items, NotReleased: []Failure{}}
}

// Print writes the result for people. What went wrong comes last, where it stays in view.
func (r *Release) Print(p *terminal.Printer) {
	verb := "released"
	if r.DryRun {
		verb = "would be released"
	}
	applications := map[string]bool{}
	for _, row := range r.Released {
		applications[row.Application] = true
		value, _ := terminal.ShowPair(terminal.ValueOf(row.Value, !row.Removed), nil)
		p.Line(terminal.Plain, "%s: %s %s, was %s", row.Application, row.field(), verb, value)
	}
	for _, failure := range r.NotReleased {
		p.Line(terminal.Red, "%s: not released: %s", failure.Application, failure.Reason)
	}
	p.Line(terminal.Bold, "%s in %s %s.", terminal.Count(len(r.Released), "field"), terminal.Count(len(applications), "Application"), verb)
}
