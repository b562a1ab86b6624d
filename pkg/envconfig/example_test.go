package envconfig_test

import (
	"fmt"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

func ExampleFromConfigMap() {
	config := envconfig.FromConfigMap(map[string]string{
		envconfig.KeyPrefix + "jsonPointers": "/spec/syncPolicy, /metadata/labels/team",
	})
	policy, faults := envconfig.Compile(config)
	for _, selector := range policy.Rules[0].Selectors {
		fmt.Println(selector.Text)
	}
	fmt.Println(faults.Err())
	// Output:
	// /spec/syncPolicy
	// /metadata/labels/team
	// <nil>
}
