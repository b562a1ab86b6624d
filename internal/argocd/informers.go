package argocd

import (
	"k8s.io/client-go/features"
)

// Importing Argo CD turns InOrderInformers off for the whole process. Without it, an informer says
// that it has synced before its last object has reached its store and handlers. A pass could then
// run without the ConfigMap's rules, or without one cluster, whose Applications it would delete.
// This runs after Argo CD's init, and so mends every wait: ours, Argo CD's and controller-runtime's.
func init() { features.ReplaceFeatureGates(inOrderInformers{features.FeatureGates()}) }

type inOrderInformers struct{ features.Gates }

func (g inOrderInformers) Enabled(feature features.Feature) bool {
	return feature == features.InOrderInformers || g.Gates.Enabled(feature)
}
