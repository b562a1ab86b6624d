package merge_test

import (
	"context"
	"fmt"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

func ExampleKeeper_Keep() {
	rules, _ := globalignore.Compile([]globalignore.Spec{{JSONPointers: []string{"/spec/source/targetRevision"}}})
	keeper, _ := merge.New(globalignore.Policy{Rules: rules}, &v1alpha1.ApplicationSet{}, merge.Options{})

	generated := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{Source: &v1alpha1.ApplicationSource{Path: "v2", TargetRevision: "main"}}}
	live := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{Source: &v1alpha1.ApplicationSource{Path: "v1", TargetRevision: "hotfix"}}}
	result, _ := keeper.Keep(context.Background(), generated, merge.Live{Application: live})

	fmt.Println(result.Desired.Spec.Source.Path, result.Desired.Spec.Source.TargetRevision)
	// Output: v2 hotfix
}
