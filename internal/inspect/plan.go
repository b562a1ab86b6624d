package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// A Plan is what the controller's next pass over each ApplicationSet would write.
type Plan struct {
	Sources         []Source `json:"sources"`
	ApplicationSets int      `json:"applicationSets"`
	Writes          []Write  `json:"writes"`
	// Pruned holds the sets that would be deleted, as the files lack them.
	Pruned []string `json:"pruned"`
	// Lost holds the values that are kept now, and that the writes would replace.
	Lost []Kept `json:"lost"`
	// HeldBack holds the changes of templates that would not arrive.
	HeldBack []Kept `json:"heldBack"`
	// Stranded holds the edits that would stay although their rule is gone.
	Stranded  []Kept      `json:"stranded"`
	Redundant []Redundant `json:"redundant"`
	// Problems holds the sets that are held, or that the controller would report an error for.
	Problems []Problem `json:"problems"`
	// NotPlanned holds the sets whose writes are unknown.
	NotPlanned []Problem `json:"notPlanned"`
}

// A Problem is something wrong with a whole ApplicationSet.
type Problem struct {
	ApplicationSet string `json:"applicationSet"`
	Message        string `json:"message"`
}

func (plan *Plan) add(part Plan) {
	extend(&plan.Writes, part.Writes)
	extend(&plan.Pruned, part.Pruned)
	extend(&plan.Lost, part.Lost)
	extend(&plan.HeldBack, part.HeldBack)
	extend(&plan.Stranded, part.Stranded)
	extend(&plan.Redundant, part.Redundant)
	extend(&plan.Problems, part.Problems)
	extend(&plan.NotPlanned, part.NotPlanned)
}

// extend leaves no list nil, so that JSON has [] and not null.
func extend[T any](list *[]T, more []T) {
	if *list == nil {
		*list = []T{}
	}
	*list = append(*list, more...)
}

// A target is an ApplicationSet as it is, and as it is to be. Now is nil for a new one, and proposed for one to delete.
type target struct{ now, proposed *v1alpha1.ApplicationSet }

// Plan runs a pass over every ApplicationSet in the proposal's scope, as the proposal would leave things.
func (c *Cluster) Plan(ctx context.Context, proposal Proposal, progress *terminal.Progress) (*Plan, error) {
	plan := &Plan{Sources: c.sources}
	plan.add(Plan{})
	rules := c.rules
	if proposal.config != nil {
		policy, faults := envconfig.Compile(c.static, *proposal.config)
		if rules = (pass.Rules{Policy: policy}); faults.Err() != nil {
			return nil, faults.Err()
		}
		plan.Sources = append(slices.Clip(plan.Sources), Source{
			proposal.configFile, true, terminal.Count(len(proposal.config.Specs), "rule") + ", in place of the ConfigMap's",
		})
	} else if rules.Broken != nil {
		return nil, fmt.Errorf("a running controller's last good rules cannot be seen, so propose a valid ConfigMap with -f: %w", rules.Broken)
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
	progress.Begin("planned %d of %d ApplicationSets", len(targets))

	const parallel = 10
	parts := make([]Plan, len(targets))
	var planning errgroup.Group
	planning.SetLimit(parallel)
	for i, t := range targets {
		planning.Go(func() error {
			defer progress.Step()
			parts[i] = c.planSet(ctx, t, rules, proposal.config != nil)
			return ctx.Err()
		})
	}
	err := planning.Wait()
	for _, part := range parts {
		plan.add(part)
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
		if c.connection.Allows(set.Namespace) && proposal.Sets.Matches(client.ObjectKeyFromObject(set)) {
			byKey[set.QualifiedName()] = target{set, set}
		}
	}
	for _, set := range proposal.sets {
		if !c.connection.Allows(set.Namespace) {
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
	if len(byKey) == 0 && len(proposal.Sets) > 0 {
		return nil, fmt.Errorf("--appset %s matches no ApplicationSet, in the cluster or the files", &proposal.Sets)
	}

	var targets []target
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		t := byKey[key]
		if proposal.Prune && t.proposed == t.now {
			t.proposed = nil
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func (c *Cluster) planSet(ctx context.Context, t target, rules pass.Rules, newRules bool) (plan Plan) {
	name := cmp.Or(t.proposed, t.now).QualifiedName()
	// A pass over things as they are finds what is kept now. It also puts that on record, as a running
	// controller would have, so that the proposal's changes are not taken for edits.
	var now *pass.Pass
	if t.now != nil && (newRules || t.now != t.proposed) {
		now = c.decide(ctx, t.now)
	}

	if t.proposed == nil {
		plan.Pruned, plan.Writes = []string{name}, c.prune(now)
	} else if !c.runPass(ctx, &plan, t, rules, now) {
		return plan
	}

	if now != nil && len(plan.Writes) > 0 {
		plan.noteLost(now)
		if err := cmp.Or(now.GenerationError, now.Hold); err != nil {
			plan.Problems = append(plan.Problems, Problem{name, "cannot tell which values are kept now: " + err.Error()})
		}
	}
	return plan
}

// decide runs a pass with the rules in force as far as its decision, unless the set cannot be generated.
func (c *Cluster) decide(ctx context.Context, set *v1alpha1.ApplicationSet) *pass.Pass {
	p := c.runner.New(set, c.rules)
	if p.GenerationError = c.checkAccess(set); p.GenerationError == nil {
		p.Generate()
		p.Decide(ctx)
	}
	return p
}

// runPass plans a set as it is to be, and reports whether that could be done.
func (c *Cluster) runPass(ctx context.Context, plan *Plan, t target, rules pass.Rules, now *pass.Pass) bool {
	name := t.proposed.QualifiedName()
	runner, writes := *c.runner, &recorder{set: name, store: c.runner.Store}
	runner.Writer = writes
	p := runner.New(t.proposed, rules)
	if now != nil && t.now == t.proposed && now.GenerationError == nil {
		p.GenerateAs(now)
	}
	err := c.checkAccess(t.proposed)
	if err == nil {
		_, err = p.Run(ctx, nil)
	}
	if err = cmp.Or(p.GenerationError, err); err != nil && len(p.Items) == 0 {
		plan.NotPlanned = []Problem{{name, err.Error()}}
		return false
	}
	for _, condition := range p.Stored().Status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred && condition.Status == v1alpha1.ApplicationSetConditionStatusTrue {
			plan.Problems = []Problem{{name, condition.Message}}
		}
	}
	plan.Writes, plan.Redundant = writes.sorted(p), redundantRules(p, rules.Policy)
	plan.noteKept(p)
	return true
}

// prune returns what deleting a set does to its Applications. Kubernetes deletes them with their owner,
// unless a finalizer gives the controller time to orphan them, and the policy tells it to.
func (c *Cluster) prune(now *pass.Pass) (writes []Write) {
	for _, app := range c.runner.Store.Owned(client.ObjectKeyFromObject(now.Set)) {
		w := Write{Application: app.Key().String(), ApplicationSet: now.Set.QualifiedName(), Action: actionDelete, name: app.Name}
		if len(now.Set.Finalizers) > 0 && !now.Policy.AllowDelete() && now.NoDeletes == nil {
			w.Action, w.Also = actionUpdate, []string{"changes its owner"}
		}
		writes = append(writes, w)
	}
	return writes
}
