package globalignore_test

import (
	"fmt"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

func ExampleCompile() {
	_, faults := globalignore.Compile([]globalignore.Spec{{
		ID: "hotfixes", Source: "rules.yaml",
		JSONPointers: []string{"/spec/source/targetRevison"},
	}})
	fmt.Println(faults[0].Problem)
	fmt.Println(faults[0].Fix)
	// Output:
	// an Application has no field "targetRevison" in /spec/source
	// did you mean targetRevision?
}
