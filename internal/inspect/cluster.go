// Package inspect runs the controller's passes against a cluster without writing to it, to show
// what the rules do there.
package inspect

import (
	"context"
	"fmt"

	appsetmetrics "github.com/argoproj/argo-cd/v3/applicationset/metrics"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// Options say how to reach the cluster, and what is known of the controller's settings.
type Options struct {
	ArgoCD *argocd.Options
	// Rules are those from flags and variables. They have no faults.
	Rules envconfig.Config
	// InPod is true if the flags and variables are the running controller's own.
	InPod bool
}

// A Source is a place that rules or settings come from, and what could be seen of it.
type Source struct {
	Name  string `json:"name"`
	Seen  bool   `json:"seen"`
	State string `json:"state"`
}

// A Cluster is a read-only connection, with the global rules that could be seen.
type Cluster struct {
	connection argocd.Connection
	client     client.Client
	runner     *pass.Runner
	noSecrets  bool

	static  envconfig.Config
	rules   pass.Rules
	sources []Source
}

// Connect reads the global rules.
func Connect(ctx context.Context, options Options) (*Cluster, error) {
	connection, err := options.ArgoCD.Connection()
	if err != nil {
		return nil, err
	}
	connection.Config.QPS = -1 // a few reads at a time, each of which someone is waiting for
	direct, err := client.New(connection.Config, client.Options{Scheme: argocd.NewScheme()})
	if err != nil {
		return nil, err
	}
	c := &Cluster{connection: connection, client: direct, static: options.Rules}
	if err := c.readRules(ctx, options.InPod); err != nil {
		return nil, err
	}

	if c.runner, _, err = options.ArgoCD.NewRunner(ctx, connection, newReadOnly(direct), direct); err != nil {
		return nil, err
	}
	c.runner.AppClientset = noRefreshes()
	c.runner.Reconciler.Recorder, c.runner.Reconciler.Metrics = &record.FakeRecorder{}, appsetmetrics.NewFakeAppsetMetrics()
	return c, c.readClusters(ctx)
}

// Namespace returns Argo CD's.
func (c *Cluster) Namespace() string { return c.connection.Namespace }

func (c *Cluster) readRules(ctx context.Context, inPod bool) error {
	var configMap corev1.ConfigMap
	source := Source{Name: fmt.Sprintf("ConfigMap %s/%s", c.connection.Namespace, envconfig.ConfigMapName), Seen: true}
	err := c.client.Get(ctx, client.ObjectKey{Namespace: c.connection.Namespace, Name: envconfig.ConfigMapName}, &configMap)
	config := envconfig.FromConfigMap(configMap.Data)
	var faults globalignore.Faults
	c.rules.Policy, faults = envconfig.Compile(c.static, config)

	switch c.rules.Broken = faults.Err(); {
	case apierrors.IsNotFound(err):
		source.Seen, source.State = false, "not found; if Argo CD is in another namespace, give it with -n"
	case apierrors.IsForbidden(err):
		source.Seen, source.State = false, "you may not read it, so its rules are left out here"
	case err != nil:
		return fmt.Errorf("reading %s: %w", source.Name, err)
	case c.rules.Broken != nil:
		source.Seen, source.State = false, "invalid, and a running controller's last good rules cannot be seen: "+c.rules.Broken.Error()
	default:
		source.State = terminal.Count(len(config.Specs), "rule")
	}

	static := Source{Name: "the controller's flags and variables", Seen: inPod, State: terminal.Count(len(c.static.Specs), "rule")}
	if !inPod {
		static.State = "not seen from outside its pod; this command's own give " + static.State
	}
	c.sources = []Source{source, static}
	return nil
}

// readClusters does without Secrets if they may not be read, as Argo CD's informers would wait for them forever.
func (c *Cluster) readClusters(ctx context.Context) error {
	for _, kind := range []string{"SecretList", "ConfigMapList"} {
		list := &metav1.PartialObjectMetadataList{APIVersion: "v1", Kind: kind}
		if err := c.client.List(ctx, list, client.InNamespace(c.connection.Namespace), client.Limit(1)); apierrors.IsForbidden(err) {
			c.noSecrets, c.runner.Reconciler.ArgoDB = true, anyDestination{}
			c.sources = append(c.sources, Source{
				Name: "Secrets in " + c.connection.Namespace, State: "you may not list them and ConfigMaps, so destinations are not checked",
			})
			return nil
		} else if err != nil {
			return err
		}
	}
	return argocd.WatchClusters(ctx, c.runner)
}

// checkAccess returns why a set cannot be generated with the user's rights, or nil.
func (c *Cluster) checkAccess(set *v1alpha1.ApplicationSet) error {
	if c.noSecrets && argocd.Uses(set, func(g v1alpha1.ApplicationSetNestedGenerator) bool {
		return g.Git != nil || g.Oci != nil || g.SCMProvider != nil || g.PullRequest != nil || g.ClusterDecisionResource != nil
	}) {
		return fmt.Errorf("its generators need the Secrets in %s", c.connection.Namespace)
	}
	return nil
}

func printSources(p *terminal.Printer, sources []Source) {
	p.Line(terminal.Bold, "Rule sources")
	for _, source := range sources {
		color := terminal.Plain
		if !source.Seen {
			color = terminal.Yellow
		}
		p.Line(color, "  %s: %s", source.Name, source.State)
	}
}

const podHint = "; in the controller's pod (kubectl exec), its repo server and Secrets are at hand"
