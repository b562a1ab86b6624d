package argocd

import (
	"fmt"
	"net/http"
	"runtime"

	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/client-go/rest"

	"github.com/appset-ext/appset-ext/internal/version"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A Connection says how to reach the cluster, and where in it to work.
type Connection struct {
	Config *rest.Config
	// Namespace is the controller's own.
	Namespace string
	// Allowed holds the patterns of the namespaces whose ApplicationSets are reconciled.
	Allowed []string
}

// Watched returns the one namespace to watch, or "" for all.
func (c Connection) Watched() string {
	if len(c.Allowed) > 1 {
		return ""
	}
	return c.Namespace
}

// Allows reports whether the ApplicationSets of a namespace are reconciled.
func (c Connection) Allows(namespace string) bool {
	return utils.IsNamespaceAllowed(c.Allowed, namespace)
}

// Connection reads the kubeconfig, or the pod's service account.
func (o *Options) Connection() (Connection, error) {
	namespace, _, err := o.kubeconfig.Namespace()
	if err != nil {
		return Connection{}, err
	}
	config, err := o.kubeconfig.ClientConfig()
	if err != nil {
		return Connection{}, err
	}
	// The API server takes the field manager from this. The next call fixes it in the transport.
	config.UserAgent = fmt.Sprintf("%s/%s (%s/%s) appset-ext/%s", globalignore.OwnManager, version.ArgoCD(), runtime.GOOS, runtime.GOARCH, version.Own())
	if err := v1alpha1.SetK8SConfigDefaults(config); err != nil {
		return Connection{}, err
	}
	return Connection{config, namespace, append(o.Strings("applicationset-namespaces"), namespace)}, nil
}

// dryRunConfig returns a configuration whose every write is a dry run.
func dryRunConfig(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRunTransport{next} })
	return config
}

type dryRunTransport struct{ next http.RoundTripper }

func (t dryRunTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("dryRun", "All")
		request.URL.RawQuery = query.Encode()
	}
	return t.next.RoundTrip(request)
}
