package pass

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/version"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// checkUnderstood looks for what this build does not understand in a set.
//
// An unknown generator yields nothing, so its Applications would look unwanted: noDeletes says so.
// An unknown field could mean anything, so noWrites says that the set must be left alone.
func checkUnderstood(set *v1alpha1.ApplicationSet, gap live.Gap) (noWrites, noDeletes error) {
	const nothingWritten = "no Application is created, updated or deleted"
	if gap.Unreadable != nil {
		return fmt.Errorf("%s: the ApplicationSet cannot be read: %w", nothingWritten, gap.Unreadable), nil
	}
	older := fmt.Sprintf("this build of appset-ext (Argo CD %s) is older than the cluster's Argo CD", version.ArgoCD())

	fields := slices.Clone(gap.Unknown)
	var entries []string
	for i := range set.Spec.Generators {
		if len(generators.GetRelevantGenerators(&set.Spec.Generators[i], nil)) > 0 {
			continue
		}
		entry := fmt.Sprintf("spec.generators[%d]", i)
		if at := slices.IndexFunc(fields, func(field string) bool { return strings.HasPrefix(field, entry+".") }); at >= 0 {
			entry = fields[at]
			fields = slices.Delete(fields, at, at+1)
		}
		entries = append(entries, globalignore.Quote(entry))
	}

	if len(fields) > 0 {
		noWrites = fmt.Errorf("%s: unknown field %s: %s", nothingWritten, globalignore.Quote(strings.Join(fields, ", ")), older)
	}
	if entries != nil {
		noDeletes = fmt.Errorf("unknown generator at %s: its name is misspelt, or %s", strings.Join(entries, ", "), older)
		// Argo CD can find a pruned name in what kubectl last applied.
		if named := utils.CheckInvalidGenerators(set); named != nil && strings.Contains(named.Error(), ": ") {
			noDeletes = fmt.Errorf("%w (%w)", noDeletes, named)
		}
	}
	return noWrites, noDeletes
}

// withoutDeletes returns the policy that allows all that another does, except deletes.
func withoutDeletes(policy v1alpha1.ApplicationsSyncPolicy) v1alpha1.ApplicationsSyncPolicy {
	if policy.AllowUpdate() {
		return v1alpha1.ApplicationsSyncPolicyCreateUpdate
	}
	return v1alpha1.ApplicationsSyncPolicyCreateOnly
}
