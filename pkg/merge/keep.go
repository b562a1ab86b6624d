package merge

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// Live is an Application as the cluster has it. The zero value stands for one that does not exist.
type Live struct {
	*v1alpha1.Application
	// JSON returns the whole Application when the one above is trimmed. Nil means that it is whole.
	JSON func() ([]byte, error)
	// Record says who made its edits. Nil means that it is seen for the first time.
	Record *ledger.Record
	// Now is the time to judge expiry by. Zero means the present.
	Now time.Time
}

// A Result is what Keep decided. It shares memory with the inputs: copy before changing it.
type Result struct {
	// Desired has the name, namespace, labels, annotations, finalizers and spec to write.
	Desired *v1alpha1.Application
	// Changed is false if the live Application needs no write.
	Changed bool
	// FieldsChanged is false if a write would change only the controller's own annotations.
	FieldsChanged bool
	// Record is that of Desired. Unless FieldsChanged, it holds for the live Application too.
	Record *ledger.Record
	// Deadline is when the first kept edit expires, unless it is zero.
	Deadline time.Time

	// Differences lists the fields in which the generated and the live Application differ.
	Differences []Difference
	// Skipped holds warnings about stock rules that failed, and so selected nothing.
	Skipped globalignore.Faults
	// BadRelease is why the Application's release annotation releases nothing, or nil.
	BadRelease error
}

// A job is one call of Keep: what its rounds share.
type job struct {
	*Keeper
	live  Live
	rules []*rule // those in scope
	// foreign is true for another project's Application that the set does not own yet. Only stock rules apply to it.
	foreign       bool
	needsBaseline bool
	release       release

	template tree.Map
	rest     tree.Map // of the Application, around its parts, for jq
	skipped  globalignore.Faults
}

func (k *Keeper) newJob(generated *v1alpha1.Application, live Live) (*job, error) {
	j := &job{Keeper: k, live: live}
	if live.Now.IsZero() {
		j.live.Now = time.Now()
	}
	if live.Application == nil {
		j.live.Application = &v1alpha1.Application{Name: generated.Name, Namespace: generated.Namespace}
	} else {
		j.foreign = !k.owns(live.Application) && live.Spec.GetProject() != generated.Spec.GetProject()
	}
	if live.Record == nil {
		j.live.Record = ledger.Open(j.live.Application, j.live.Now)
	}

	for i := range k.rules {
		if r := &k.rules[i]; r.AppliesTo(generated) && !r.off() {
			j.needsBaseline = j.needsBaseline || r.tellsEdits()
			if r.Stock || !j.foreign {
				j.rules = append(j.rules, r)
			}
		}
	}
	if k.hasStock && generated.Annotations[common.AnnotationKeyIgnoreDifferences] != "" {
		return j, j.addAnnotatedRules(generated)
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
	var result Result
	j.release, result.BadRelease = readRelease(j.live)
	outcome := ledger.Outcome{Desired: k.templateParts(generated, j.live.Application), Changed: live.Application == nil}

	if current := tree.PartsOf(j.live.Application); live.Application != nil && !outcome.Desired.Equal(current) {
		rounds, err := j.runRounds(ctx, outcome.Desired, current)
		if err != nil {
			return Result{}, err
		}
		first, last := rounds[0], rounds[len(rounds)-1]
		result.Differences, result.Skipped = differences(rounds), j.skipped
		outcome.Desired, outcome.Changed = last.parts, first != last && !tree.Equal(first.candidate, last.candidate)
		outcome.Entries, outcome.Sources = last.entries()
	}
	return j.finish(result, outcome)
}

// finish puts the ledger and the notice on the desired Application.
func (j *job) finish(result Result, outcome ledger.Outcome) (Result, error) {
	live, own := j.live.Application, map[string]string{}
	if _, taken := outcome.Desired.Metadata.Annotations[tree.NoticeAnnotation]; !taken {
		own[tree.NoticeAnnotation] = notice(outcome.Entries)
	}
	outcome.NeedsBaseline, outcome.Now = j.needsBaseline, j.live.Now
	outcome.Stored, outcome.Reserved = live.Annotations[tree.LedgerAnnotation], len(own[tree.NoticeAnnotation])
	var err error
	if result.Record, own[tree.LedgerAnnotation], err = j.live.Record.Settle(outcome); err != nil {
		return Result{}, err
	}
	for _, entry := range result.Record.Entries() {
		if !entry.Until.IsZero() && (result.Deadline.IsZero() || entry.Until.Before(result.Deadline)) {
			result.Deadline = entry.Until
		}
	}

	maps.DeleteFunc(own, func(_, value string) bool { return value == "" })
	if len(own) > 0 {
		maps.Copy(own, outcome.Desired.Metadata.Annotations)
		outcome.Desired.Metadata.Annotations = own
	}
	result.Desired, result.FieldsChanged = live, outcome.Changed
	if outcome.Changed {
		result.Desired, result.Changed = outcome.Desired.Application(live), true
	} else if !maps.Equal(outcome.Desired.Metadata.Annotations, live.Annotations) {
		result.Desired, result.Changed = new(*live), true
		result.Desired.Annotations = outcome.Desired.Metadata.Annotations
	}
	return result, nil
}

// templateParts are what Argo CD's reconciler would make of a generated Application with no rules.
func (k *Keeper) templateParts(generated, live *v1alpha1.Application) tree.Parts {
	preserved := *generated
	preserved.Labels = preserve(generated.Labels, live.Labels, k.preservedLabels)
	preserved.Annotations = preserve(generated.Annotations, live.Annotations, k.preservedAnnotations)
	p := tree.PartsOf(&preserved)
	// A delete hook of the template's is wanted only until the Application has it.
	p.Metadata.Finalizers = slices.DeleteFunc(slices.Clone(generated.Finalizers), func(f string) bool {
		return tree.IsDeleteHook(f) && slices.Contains(live.Finalizers, f)
	})
	if k.rolling && p.Spec.SyncPolicy != nil && p.Spec.SyncPolicy.Automated != nil {
		p.Spec.SyncPolicy.Automated.Enabled = new(false)
	}
	return p
}

func preserve(generated, live map[string]string, keys []string) map[string]string {
	for _, key := range keys {
		if value, ok := live[key]; ok {
			all := map[string]string{}
			maps.Copy(all, generated)
			all[key], generated = value, all
		}
	}
	return generated
}

// runRounds runs rounds until one changes nothing. The last one's candidate is the desired Application.
func (j *job) runRounds(ctx context.Context, template, live tree.Parts) ([]*round, error) {
	const mostRounds = 64 // a backstop: one to three are usual
	generated, current, err := tree.Maps(template, live)
	if err != nil {
		return nil, err
	}
	j.template = generated
	rounds := []*round{j.newRound(live, current, j.live.Record, j.live.Record.Sources())}
	for {
		r := rounds[len(rounds)-1]
		if err := r.decide(ctx); err != nil || len(rounds) == mostRounds {
			return rounds, err
		}
		next, err := r.next(template)
		if next == nil || err != nil {
			return rounds, err
		}
		// Kept identities can make sources pair another way each time. Stopping at the first candidate
		// that comes up again keeps that from becoming a loop of writes.
		if i := slices.IndexFunc(rounds, func(earlier *round) bool { return earlier.built && tree.Equal(next.candidate, earlier.candidate) }); i >= 0 && r.built {
			return rounds[:i+1], nil
		}
		rounds = append(rounds, next)
	}
}
