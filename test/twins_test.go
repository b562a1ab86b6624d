package test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/test/lab"
)

// twins are Argo CD's controller and ours, each in a namespace of its own, given the same inputs.
type twins struct {
	t           *testing.T
	stock, ours twin
}

type twin struct {
	*lab.Namespace
	controller *lab.Controller
}

func newTwins(t *testing.T, args ...string) *twins {
	t.Helper()
	tw := &twins{t: t, stock: twin{Namespace: install(t)}, ours: twin{Namespace: cluster.InstallArgoCD(t, "")}}
	tw.stock.controller = tw.stock.Start(lab.Launch{Binary: lab.Stock(), Args: args})
	tw.ours.controller = tw.ours.Start(lab.Launch{Args: args})
	return tw
}

// do runs a step on each, and then wants both to come to rest on the same stored objects.
func (tw *twins) do(step func(argo twin)) {
	tw.t.Helper()
	step(tw.stock)
	step(tw.ours)
	lab.Eventually(tw.t, lab.Patience, func() error {
		tw.stock.controller.Settle(0)
		tw.ours.controller.Settle(0)
		return sameObjects(tw.stock.Namespace, tw.ours.Namespace)
	})
}

func sameObjects(stock, ours *lab.Namespace) error {
	if diff := cmp.Diff(stored(stock), stored(ours)); diff != "" {
		return errors.New("stock (-) and ours (+) differ:\n" + diff)
	}
	return nil
}

var ownToEachRun = regexp.MustCompile(`(?m)(uid|resourceVersion|generation|[a-z]Timestamp|lastTransitionTime): .*$|argocd-\d+`)

// stored returns the ApplicationSets and Applications as text, without what must differ between two runs.
func stored(argo *lab.Namespace) string {
	var all strings.Builder
	for _, object := range append(argo.List(lab.ApplicationSet), argo.List(lab.Application)...) {
		owners := map[string]string{}
		for _, entry := range object.GetManagedFields() {
			if object.GetKind() == lab.Application.Kind {
				owners[entry.Manager] = regexp.MustCompile(`uid\\":\\"[^\\]*`).ReplaceAllString(entry.FieldsV1.GetRawString(), "")
			}
		}
		object.SetManagedFields(nil)
		text, _ := yaml.Marshal(object.Object) // it came from JSON
		fmt.Fprintf(&all, "%s# owners: %v\n---\n", text, owners)
	}
	return ownToEachRun.ReplaceAllString(all.String(), "$1")
}

func (argo twin) change(patch string) {
	argo.T.Helper()
	argo.Patch(lab.ApplicationSet, "shop", "admin", patch)
}

func clusterSecret(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}},
		stringData: {name: %[1]s, server: "https://%[1]s.example.com", config: "{}"}}`, name)
}
