package argocd

import (
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

// Uses reports whether any of a set's generators, at any depth, is one that match accepts.
func Uses(set *v1alpha1.ApplicationSet, match func(v1alpha1.ApplicationSetNestedGenerator) bool) bool {
	var uses func(g v1alpha1.ApplicationSetNestedGenerator) bool
	uses = func(g v1alpha1.ApplicationSetNestedGenerator) bool {
		// One that does not decode generates nothing, and the pass says so.
		matrix, _ := v1alpha1.ToNestedMatrixGenerator(g.Matrix)
		merge, _ := v1alpha1.ToNestedMergeGenerator(g.Merge)
		return match(g) ||
			matrix != nil && slices.ContainsFunc(matrix.ToMatrixGenerator().Generators, uses) ||
			merge != nil && slices.ContainsFunc(merge.ToMergeGenerator().Generators, uses)
	}
	return slices.ContainsFunc(set.Spec.Generators, func(g v1alpha1.ApplicationSetGenerator) bool {
		return g.Matrix != nil && slices.ContainsFunc(g.Matrix.Generators, uses) ||
			g.Merge != nil && slices.ContainsFunc(g.Merge.Generators, uses) ||
			match(v1alpha1.ApplicationSetNestedGenerator{
				List: g.List, Clusters: g.Clusters, Git: g.Git, Oci: g.Oci, SCMProvider: g.SCMProvider, PullRequest: g.PullRequest,
				ClusterDecisionResource: g.ClusterDecisionResource, Plugin: g.Plugin,
			})
	})
}
