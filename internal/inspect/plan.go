package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A Plan is what the controller's next pass over each ApplicationSet would write.
type Plan struct {
	Sources         []Source `json:"sources"`
	ApplicationSets int      `json:"applicationSets"`
	Writes          []Write  `json:"writes"`
	// Lost holds the values that rules keep now, and that the writes would replace.
	Lost []Lost `json:"lost"`
	// Problems holds the sets that are held, or that the controller would report an error for.
	Problems []Problem `json:"problems"`
	// NotPlanned holds the sets whose writes are unknown.
	NotPlanned []Problem `json:"notPlanned"`
}

// A Lost value is one that a rule keeps until the proposal is applied.
type Lost struct {
	Application string   `json:"application"`
	Path        string   `json:"path"`
	Live        Value    `json:"live,omitempty"`
	Rule        *Rule    `json:"rule"`
	Managers    []string `json:"managers,omitempty"`
}

// A Problem is something wrong with a whole ApplicationSet.
type Problem struct {
	ApplicationSet string `json:"applicationSet"`
	Message        string `json:"message"`
}

// Progress counts the ApplicationSets of a running plan.
type Progress struct{ Done, Total atomic.Int64 }

// A target is an ApplicationSet as it is, and as it is to be. Now is nil for a new one.
type target struct{ now, proposed *v1alpha1.ApplicationSet }

// Plan runs a pass over every ApplicationSet, as the proposal would leave things.
func (c *Cluster) Plan(ctx context.Context, proposal Proposal, progress *Progress) (*Plan, error) {
	plan := &Plan{Sources: c.sources, Writes: []Write{}, Lost: []Lost{}, Problems: []Problem{}, NotPlanned: []Problem{}}
	policy := c.policy
	if proposal.config != nil {
		var faults globalignore.Faults
		if policy, faults = envconfig.Compile(c.static, *proposal.config); faults.Err() != nil {
			return nil, faults.Err()
		}
		plan.Sources = append(slices.Clip(plan.Sources), Source{
			proposal.configFile, true, terminal.Count(len(proposal.config.Specs), "rule") + ", in place of the ConfigMap's",
		})
	} else if c.broken != nil {
		return nil, fmt.Errorf("a running controller's last good rules cannot be seen, so propose a valid ConfigMap with -f: %w", c.broken)
	}

	var targets []target
	var reading errgroup.Group
	reading.Go(func() error { return c.runner.Store.Load(ctx) })
	reading.Go(func() (err error) {
		targets, err = c.targets(ctx, proposal)
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	plan.ApplicationSets = len(targets)
	progress.Total.Store(int64(len(targets)))

	const parallel = 10
	parts := make([]Plan, len(targets))
	var planning errgroup.Group
	planning.SetLimit(parallel)
	for i, t := range targets {
		planning.Go(func() error {
			defer progress.Done.Add(1)
			parts[i] = c.planSet(ctx, t, policy, proposal.config != nil)
			return ctx.Err()
		})
	}
	err := planning.Wait()
	for _, part := range parts {
		plan.Writes, plan.Lost = append(plan.Writes, part.Writes...), append(plan.Lost, part.Lost...)
		plan.Problems, plan.NotPlanned = append(plan.Problems, part.Problems...), append(plan.NotPlanned, part.NotPlanned...)
	}
	return plan, err
}

func (c *Cluster) targets(ctx context.Context, proposal Proposal) ([]target, error) {
	sets, err := c.runner.Sets.List(ctx)
	if err != nil {
		return nil, err
	}
	byKey := map[string]target{}
	for _, set := range sets {
		if c.connection.Allows(set.Namespace) {
			byKey[set.QualifiedName()] = target{set, set}
		}
	}
	for _, set := range proposal.sets {
		if set.Namespace = cmp.Or(set.Namespace, c.connection.Namespace); !c.connection.Allows(set.Namespace) {
			return nil, fmt.Errorf("the controller would not reconcile %s: give its namespace with -n or --applicationset-namespaces", set.QualifiedName())
		}
		t := byKey[set.QualifiedName()]
		if t.proposed != t.now {
			return nil, fmt.Errorf("%s is proposed twice", set.QualifiedName())
		}
		set.Generation = 0        // or it would be taken to have the live spec's unknown fields
		set.ResourceVersion = "0" // the reconciler makes no patch without one
		if t.proposed = set; t.now != nil {
			set.UID, set.DeletionTimestamp, set.Status = t.now.UID, t.now.DeletionTimestamp, t.now.Status
		}
		byKey[set.QualifiedName()] = t
	}
	var targets []target
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		targets = append(targets, byKey[key])
	}
	return targets, nil
}

func (c *Cluster) planSet(ctx context.Context, t target, policy globalignore.Policy, newRules bool) (plan Plan) {
	name := t.proposed.QualifiedName()
	runner, writes := *c.runner, &recorder{set: name, store: c.runner.Store}
	runner.Writer = writes
	p := runner.New(t.proposed, policy, nil)
	err := c.checkAccess(t.proposed)
	if err == nil {
		_, err = p.Run(ctx, nil)
	}
	if err = cmp.Or(p.GenerationError, err); err != nil && len(p.Items) == 0 {
		plan.NotPlanned = []Problem{{name, err.Error()}}
		return plan
	}
	for _, condition := range p.Stored().Status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred && condition.Status == v1alpha1.ApplicationSetConditionStatusTrue {
			plan.Problems = []Problem{{name, condition.Message}}
		}
	}

	plan.Writes = writes.sorted(p)
	if t.now != nil && len(plan.Writes) > 0 && (newRules || t.now != t.proposed) {
		if plan.Lost, err = c.lost(ctx, t, p, plan.Writes); err != nil {
			plan.Problems = append(plan.Problems, Problem{name, "cannot tell which values are kept now: " + err.Error()})
		}
	}
	return plan
}

// lost finds what the rules in force keep, and the planned writes replace.
func (c *Cluster) lost(ctx context.Context, t target, planned *pass.Pass, writes []Write) ([]Lost, error) {
	now := c.runner.New(t.now, c.policy, c.broken)
	if now.Keeper == nil {
		return nil, now.Hold
	}
	generated := planned
	if t.now != t.proposed {
		if now.Generate(); now.GenerationError != nil {
			return nil, now.GenerationError
		}
		generated = now
	}

	var lost []Lost
	var failure error
	for _, w := range writes {
		item := generated.Item(w.name)
		if item == nil || w.live == nil {
			continue
		}
		result, err := now.Keeper.Keep(ctx, item.Generated, w.live.Live())
		failure = cmp.Or(failure, err)
		for _, d := range result.Differences {
			if d.Rule != nil && (w.Action == actionDelete || slices.ContainsFunc(w.differences, d.Touches)) {
				lost = append(lost, Lost{w.Application, pathOf(d), valueOf(d.Live, d.InLive), ruleOf(d), d.Managers})
			}
		}
	}
	return lost, failure
}
