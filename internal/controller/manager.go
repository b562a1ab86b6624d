// Package controller is the long-running process: the manager, its watches, and the passes that
// they call for.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	appsetmetrics "github.com/argoproj/argo-cd/v3/applicationset/metrics"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/applicationset/webhook"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/cli"
	argolog "github.com/argoproj/argo-cd/v3/util/log"
	"github.com/argoproj/argo-cd/v3/util/profile"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/argoproj/pkg/v2/stats"
	log "github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/version"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// leaseName is that of Argo CD's controller, so that the two never run at once.
const leaseName = "58ac56fa.applicationsets.argoproj.io"

// Options are all that the controller is started with.
type Options struct {
	ArgoCD *argocd.Options
	// Rules are those from flags and variables. They have no faults.
	Rules envconfig.Config
	// LeaseNamespace, if empty, is the pod's namespace, or outside a pod the controller's.
	LeaseNamespace string
}

// Run runs the controller until the context ends.
func Run(ctx context.Context, options Options) error {
	flags := options.ArgoCD
	cli.SetLogFormat(flags.String("logformat"))
	cli.SetLogLevel(flags.LogLevel())
	log.SetFormatter(pass.QuietFormatter{Formatter: log.StandardLogger().Formatter})
	logger := argolog.NewLogrusLogger(argolog.NewWithCurrentConfig())
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	connection, err := flags.Connection()
	if err != nil {
		return err
	}
	log.WithFields(log.Fields{"version": version.Own(), "argocd_version": version.ArgoCD(), "namespace": connection.Namespace}).Info("appset-ext is starting")
	tuneMemory()
	connection.Config.Wrap(new(watchMonitor).wrap)
	var runner *pass.Runner
	mgr, err := newManager(options, connection, func() *live.Sets { return runner.Sets })
	if err != nil {
		return err
	}
	var argoSettings *settings.SettingsManager
	runner, argoSettings, err = flags.NewRunner(ctx, connection, mgr.GetClient(), mgr.GetAPIReader())
	if err != nil {
		return err
	}
	// This is also what makes rest_client_requests_total appear: Argo CD's metrics take its place below.
	if server, err := runner.Reconciler.KubeClientset.Discovery().ServerVersion(); err != nil {
		log.WithError(err).Warn("cannot reach the API server yet")
	} else {
		log.WithField("version", server.GitVersion).Info("reached the API server")
	}
	runner.Reconciler.Recorder = mgr.GetEventRecorderFor("applicationset-controller") //nolint:staticcheck // the stock Role allows only core events
	runner.Reconciler.Metrics = new(appsetmetrics.NewApplicationsetMetrics(&setLister{utils.AppsetLister{Client: mgr.GetClient()}},
		flags.Strings("metrics-applicationset-labels"), func(set *v1alpha1.ApplicationSet) bool { return connection.Allows(set.Namespace) }))

	// A source of its own, so that Argo CD's event for each write does not use up the rate limit of ours.
	recorder := mgr.GetEventRecorderFor("appset-ext") //nolint:staticcheck // as above
	c := &controller{
		connection: connection, runner: runner, recorder: recorder, client: mgr.GetClient(),
		clustersReady: make(chan struct{}), tasksReady: make(chan struct{}),
	}
	c.config = newConfigWatcher(runner.Reconciler.KubeClientset, connection.Namespace, options.Rules, recorder, func() { c.enqueueAll(ctx) })
	go runner.Store.Watch(ctx, c.applicationChanged)
	go c.config.watch(ctx)

	if err := errors.Join(c.watchSets(mgr, flags), c.watchApplications(mgr, flags), ctrlmetrics.Registry.Register(metrics.Kept(c.records)),
		// These wait for watches, so they run under the manager, whose metrics show one that fails.
		mgr.Add(onEveryReplica(func(ctx context.Context) error { return c.watchClusters(ctx, argoSettings) })),
		mgr.Add(onEveryReplica(func(ctx context.Context) error { return serveWebhook(ctx, flags, argoSettings, runner) })),
	); err != nil {
		return err
	}
	stats.StartStatsTicker(10 * time.Minute)
	return mgr.Start(ctx)
}

// onEveryReplica is work that does not wait for the leader election.
type onEveryReplica func(context.Context) error

func (f onEveryReplica) Start(ctx context.Context) error { return f(ctx) }

func (onEveryReplica) NeedLeaderElection() bool { return false }

func newManager(options Options, connection argocd.Connection, sets func() *live.Sets) (ctrl.Manager, error) {
	flags := options.ArgoCD
	cached := cache.Options{SyncPeriod: new(flags.Duration("cache-sync-period")), DefaultTransform: cache.TransformStripManagedFields()}
	cached.NewInformer = func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, ok := kind.(*v1alpha1.ApplicationSet); ok {
			return sets().NewInformer(resync, indexers)
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
	if namespace := connection.Watched(); namespace != "" {
		cached.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	if _, err := os.Stat("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err != nil && options.LeaseNamespace == "" {
		options.LeaseNamespace = connection.Namespace
	}
	profiler := http.NewServeMux()
	profile.RegisterProfiler(profiler)

	mgr, err := ctrl.NewManager(connection.Config, ctrl.Options{
		Scheme: argocd.NewScheme(),
		Cache:  cached,
		Client: client.Options{DryRun: new(flags.Bool("dry-run"))},
		Metrics: metricsserver.Options{
			BindAddress: flags.String("metrics-addr"), ExtraHandlers: map[string]http.Handler{"/debug/pprof/": profiler},
		},
		HealthProbeBindAddress:  flags.String("probe-addr"),
		LeaderElection:          flags.Bool("enable-leader-election"),
		LeaderElectionID:        leaseName,
		LeaderElectionNamespace: options.LeaseNamespace,
	})
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	return mgr, nil
}

func serveWebhook(ctx context.Context, flags *argocd.Options, argoSettings *settings.SettingsManager, runner *pass.Runner) error {
	handler, err := webhook.NewWebhookHandler(flags.Int("webhook-parallelism-limit"), argoSettings, runner.Reconciler.Client, runner.Reconciler.Generators)
	if err != nil {
		log.WithError(err).Error("running without the webhook") // as Argo CD's controller does
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/webhook", handler.Handler)
	server := &manager.Server{
		Name: "webhook", ShutdownTimeout: new(5 * time.Second),
		Server: &http.Server{Addr: flags.String("webhook-addr"), Handler: mux, ReadHeaderTimeout: 30 * time.Second},
	}
	return server.Start(ctx)
}
