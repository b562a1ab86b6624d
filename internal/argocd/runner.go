package argocd

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/services"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appclientset "github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/db"
	"github.com/argoproj/argo-cd/v3/util/env"
	"github.com/argoproj/argo-cd/v3/util/github_app"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/argoproj/argo-cd/v3/util/tls"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/pass"
)

// NewScheme returns the types that the controller reads.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	return scheme
}

// NewRunner builds Argo CD's reconciler and generators over a client, and starts nothing.
// The caller gives the reconciler its Recorder and Metrics, and fills the runner's Store.
func (o *Options) NewRunner(ctx context.Context, connection Connection, c client.Client, apiReader client.Reader) (*pass.Runner, *settings.SettingsManager, error) {
	config, namespace := connection.Config, connection.Namespace
	if o.Bool("dry-run") {
		config = dryRunConfig(config)
	}
	kube, kubeErr := kubernetes.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	apps, appsErr := appclientset.NewForConfig(config)
	repoServer, repoServerErr := o.repoServer()
	if err := errors.Join(kubeErr, dynamicErr, appsErr, repoServerErr); err != nil {
		return nil, nil, err
	}
	clusters, err := settings.NewClusterInformer(kube, namespace)
	if err != nil {
		return nil, nil, err
	}

	settingsManager := settings.NewSettingsManager(ctx, kube, namespace)
	database := db.NewDB(namespace, settingsManager, kube)
	repos := services.NewArgoCDService(database, env.ParseBoolFromEnv(common.EnvGitSubmoduleEnabled, true), repoServer, o.Bool("enable-new-git-file-globbing"))
	scm := generators.NewSCMConfig(o.String("scm-root-ca-path"), o.Strings("allowed-scm-providers"), o.Bool("enable-scm-providers"),
		o.Bool("enable-github-api-metrics"), github_app.NewAuthCredentials(database.(db.RepoCredsDB)), o.Bool("token-ref-strict-mode"),
		generators.WithProxyURL(o.String("scm-proxy-url")), generators.WithNoProxyList(o.String("scm-no-proxy")))

	store := live.NewStore(apps.ArgoprojV1alpha1().RESTClient(), connection.Watched(), o.Bool("dry-run"))
	return &pass.Runner{
		APIReader: apiReader, AppClientset: apps, Store: store, Writer: store,
		Sets: live.NewSets(apps.ArgoprojV1alpha1().RESTClient(), connection.Watched()),
		Reconciler: controllers.ApplicationSetReconciler{
			Client: c, Scheme: c.Scheme(), KubeClientset: kube, ArgoDB: database, ClusterInformer: clusters,
			Generators:                   generators.GetGenerators(ctx, c, kube, namespace, repos, dynamicClient, scm, clusters),
			ArgoCDNamespace:              namespace,
			ApplicationSetNamespaces:     connection.Allowed,
			Policy:                       utils.Policies[o.String("policy")],
			EnablePolicyOverride:         o.Bool("enable-policy-override"),
			EnableProgressiveSyncs:       o.Bool("enable-progressive-syncs"),
			RefreshGracePeriodSeconds:    o.Int("refresh-grace-period-seconds"),
			SCMRootCAPath:                o.String("scm-root-ca-path"),
			GlobalPreservedAnnotations:   o.Strings("preserved-annotations"),
			GlobalPreservedLabels:        o.Strings("preserved-labels"),
			MaxResourcesStatusCount:      o.Int("max-resources-status-count"),
			ConcurrentApplicationUpdates: o.Int("concurrent-application-updates"),
		},
	}, settingsManager, nil
}

// WatchClusters starts a runner's watch on cluster Secrets, and waits until they have been read.
func WatchClusters(ctx context.Context, runner *pass.Runner) error {
	clusters := runner.Reconciler.ClusterInformer
	go clusters.RunWithContext(ctx)
	if !cache.WaitFor(ctx, "", clusters.HasSyncedChecker()) {
		return ctx.Err()
	}
	return nil
}

func (o *Options) repoServer() (apiclient.Clientset, error) {
	config, err := o.repoServerTLS()
	if err != nil {
		return nil, err
	}
	strict := o.Bool("repo-server-strict-tls")
	config.DisableTLS, config.StrictValidation = o.Bool("repo-server-plaintext"), config.StrictValidation || strict
	if strict && !config.DisableTLS && config.Certificates == nil {
		mounted := filepath.Join(env.StringFromEnv(common.EnvAppConfigPath, common.DefaultAppConfigPath), "reposerver", "tls")
		config.Certificates, err = tls.LoadX509CertPool(filepath.Join(mounted, "tls.crt"), filepath.Join(mounted, "ca.crt"))
	}
	return apiclient.NewRepoServerClientset(o.String("argocd-repo-server"), o.Int("repo-server-timeout-seconds"), config), err
}
