package merge

import (
	"context"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// Live is an Application as the cluster has it. The zero value stands for one that does not exist.
type Live struct {
	*v1alpha1.Application
	// JSON returns the whole Application when the one above is trimmed. Nil means that it is whole.
	JSON func() ([]byte, error)
	// Ledger, unless empty, is read in place of the Application's own. See [Result.Ledger].
	Ledger string
}

// A Result is what Keep decided. It shares memory with the inputs: copy before changing it.
type Result struct {
	// Desired has the name, namespace, labels, annotations, finalizers and spec to write.
	Desired *v1alpha1.Application
	// Changed is false if the live Application needs no write.
	Changed bool
	// Differences lists the fields in which the generated and the live Application differ.
	Differences []Difference
	// Skipped holds warnings about stock rules that failed, and so selected nothing.
	Skipped globalignore.Faults

	job   *job
	first *round // nil if nothing differed
}

// Ledger returns a ledger of the live Application as Keep saw it, or "" if no rule needs one.
// Give it to the next Keep of that Application if the desired one has not been written by then:
// an edit inside a list then stays its author's, though someone else has edited the list since.
func (r Result) Ledger() string {
	switch {
	case r.job == nil || !r.job.ledgered:
		return ""
	case r.first != nil:
		return r.first.record().encode()
	}
	text, _ := r.job.freshLedger(liveParts(r.job.live.Application)) // without one, the stored ledger is read
	return text
}

// A RuleError says that a rule could not be run, so the Application must be held.
type RuleError struct {
	Rule *globalignore.Rule
	// Text is the expression.
	Text string
	Err  error
}

func (e *RuleError) Error() string {
	return e.Rule.String() + ": " + globalignore.Quote(e.Text) + ": " + e.Err.Error()
}

func (e *RuleError) Unwrap() error { return e.Err }

// A job is one call of Keep: what its rounds share.
type job struct {
	*Keeper
	live     Live
	rules    []rule // those in scope
	ledgered bool   // some rule names managers
	owners   owners

	generatedTree, liveTree tree
	envelope                tree // the rest of the Application, for jq
	skipped                 globalignore.Faults
}

func (k *Keeper) newJob(generated *v1alpha1.Application, live Live) (*job, error) {
	j := &job{Keeper: k, live: live}
	foreign := live.Application != nil && !k.owns(live.Application) && live.Spec.GetProject() != generated.Spec.GetProject()
	if live.Application != nil {
		j.owners.entries = live.ManagedFields
	}
	if len(k.rules) > 0 && k.rules[0].Stock && generated.Annotations[common.AnnotationKeyIgnoreDifferences] != "" {
		if err := j.addAnnotatedRules(generated); err != nil {
			return nil, err
		}
	}
	for _, r := range k.rules {
		if r.AppliesTo(generated) && !r.off() {
			j.ledgered = j.ledgered || r.namesManagers()
			if r.Stock || !foreign {
				j.rules = append(j.rules, r)
			}
		}
	}
	return j, nil
}

func (k *Keeper) owns(app *v1alpha1.Application) bool {
	owner := metav1.GetControllerOfNoCopy(app)
	return owner != nil && owner.Kind == v1alpha1.ApplicationSetSchemaGroupVersionKind.Kind && owner.Name == k.setName
}

// Keep returns the desired Application: the generated one, with the live values that rules keep.
// On an error, which is a [*RuleError] if a rule is the cause, the Application must be held.
func (k *Keeper) Keep(ctx context.Context, generated *v1alpha1.Application, live Live) (Result, error) {
	j, err := k.newJob(generated, live)
	if err != nil {
		return Result{}, err
	}
	if live.Application == nil {
		return j.create(generated)
	}
	want, have := k.generatedParts(generated, live.Application), liveParts(live.Application)
	stored := j.storedLedger()
	if want.equal(have) && j.ledgerAtRest(stored) {
		return Result{Desired: live.Application, job: j}, nil
	}

	if err := j.plant(want, have); err != nil {
		return Result{}, err
	}
	rounds, err := j.settle(ctx, want, have, j.ledgerToRead(stored))
	if err != nil {
		return Result{}, err
	}
	last := rounds[len(rounds)-1]
	result := Result{Desired: live.Application, Differences: differences(rounds), Skipped: j.skipped, job: j, first: rounds[0]}
	if ledger, write := last.ledgerToWrite(stored, len(rounds) > 1); write {
		result.Desired, result.Changed = last.have.application(generated, live.Application, ledger), true
	}
	return result, nil
}

// create returns a new Application: as generated, with a first ledger if a rule needs one.
func (j *job) create(generated *v1alpha1.Application) (Result, error) {
	absent := &v1alpha1.Application{}
	want := j.generatedParts(generated, absent)
	ledger, err := j.freshLedger(want)
	if err != nil {
		return Result{}, err
	}
	return Result{Desired: want.application(generated, absent, ledger), Changed: true}, nil
}

// freshLedger returns the ledger of an Application that equals its template, or "" if no rule needs one.
func (j *job) freshLedger(p parts) (string, error) {
	if !j.ledgered {
		return "", nil
	}
	t, err := p.tree()
	if err != nil {
		return "", err
	}
	j.generatedTree, j.liveTree = t, t
	return j.newRound(p, t, nil).record().encode(), nil
}

func (j *job) plant(want, have parts) (err error) {
	if j.generatedTree, err = want.tree(); err == nil {
		j.liveTree, err = have.tree()
	}
	return err
}

// settle runs rounds until one changes nothing. The last one's live side is the desired Application.
func (j *job) settle(ctx context.Context, want, have parts, ledger *ledger) ([]*round, error) {
	const mostRounds = 32 // a backstop: two or three are usual
	rounds := []*round{j.newRound(have, j.liveTree, ledger)}
	for {
		r := rounds[len(rounds)-1]
		if err := r.decide(ctx); err != nil {
			return nil, err
		}
		next, nextTree, err := r.desired(want)
		if err != nil || len(rounds) == mostRounds {
			return rounds, err
		}
		// Usually that is this round's own input. Kept identities can also make sources pair another
		// way each time; stopping where the circle closes keeps that from becoming a write loop.
		if i := slices.IndexFunc(rounds, func(earlier *round) bool { return equal(nextTree, earlier.tree) }); i >= 0 {
			return rounds[:i+1], nil
		}
		if len(rounds) == 1 {
			if kept, err := r.keepWhatStockIgnores(ctx); kept || err != nil {
				return rounds, err
			}
		}
		rounds = append(rounds, r.next(next, nextTree))
	}
}

// trusts reports whether some rule in scope names a manager.
func (j *job) trusts(manager string) bool {
	return slices.ContainsFunc(j.rules, func(r rule) bool {
		return listed(r.Managers, manager) || listed(r.OnlyWhenSetBy, manager)
	})
}

func listed(managers globalignore.Managers, manager string) bool {
	return managers.Match(manager) || manager == UnknownManager && len(managers) > 0
}
