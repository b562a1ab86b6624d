// Package argocd wires up Argo CD's own parts from Argo CD's own flags.
package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	stock "github.com/argoproj/argo-cd/v3/cmd/argocd-applicationset-controller/commands"
	"github.com/argoproj/argo-cd/v3/pkg/ratelimiter"
	"github.com/argoproj/argo-cd/v3/util/cli"
	"github.com/argoproj/argo-cd/v3/util/tls"
	log "github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// Options holds the flags of Argo CD's ApplicationSet controller.
type Options struct {
	flags         *pflag.FlagSet
	kubeconfig    clientcmd.ClientConfig
	repoServerTLS func() (tls.Configuration, error)
}

// BindFlags registers every flag of Argo CD's controller, with the defaults from its variables.
func BindFlags(command *cobra.Command) *Options {
	// The values of these two groups are reachable only by whoever registers them.
	o := &Options{
		flags:         command.Flags(),
		kubeconfig:    cli.AddKubectlFlagsToSet(command.Flags()),
		repoServerTLS: tls.AddClientTLSFlagsToCmdWithPrefix(command, "APPLICATIONSET_CONTROLLER"),
	}
	command.Flags().AddFlagSet(stock.NewCommand().Flags())
	return o
}

// Kubeconfig returns what kubectl's flags say.
func (o *Options) Kubeconfig() clientcmd.ClientConfig { return o.kubeconfig }

// must is for reading flags. It panics on a name or type that Argo CD no longer has.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// String returns the value of a flag.
func (o *Options) String(name string) string { return must(o.flags.GetString(name)) }

// Strings returns the value of a flag.
func (o *Options) Strings(name string) []string { return must(o.flags.GetStringSlice(name)) }

// Bool returns the value of a flag.
func (o *Options) Bool(name string) bool { return must(o.flags.GetBool(name)) }

// Int returns the value of a flag.
func (o *Options) Int(name string) int { return must(o.flags.GetInt(name)) }

// Duration returns the value of a flag.
func (o *Options) Duration(name string) time.Duration { return must(o.flags.GetDuration(name)) }

// RateLimits returns the settings of the work queue.
func (o *Options) RateLimits() *ratelimiter.AppControllerRateLimiterConfig {
	return &ratelimiter.AppControllerRateLimiterConfig{
		BucketSize: must(o.flags.GetInt64("wq-bucket-size")), BucketQPS: must(o.flags.GetFloat64("wq-bucket-qps")),
		FailureCoolDown: o.Duration("wq-cooldown"), BaseDelay: o.Duration("wq-basedelay"), MaxDelay: o.Duration("wq-maxdelay"),
		BackoffFactor: must(o.flags.GetFloat64("wq-backoff-factor")),
	}
}

// LogLevel returns the level that the flags ask for.
func (o *Options) LogLevel() string {
	if o.Bool("debug") {
		return log.DebugLevel.String()
	}
	return cmp.Or(o.String("loglevel"), log.InfoLevel.String())
}

// Validate checks the flags without touching the cluster.
func (o *Options) Validate() error {
	var errs []error
	if _, ok := utils.Policies[o.String("policy")]; !ok {
		errs = append(errs, fmt.Errorf("--policy %q: use sync, create-only, create-update or create-delete", o.String("policy")))
	}
	if len(o.Strings("applicationset-namespaces")) > 0 && o.Bool("enable-scm-providers") && len(o.Strings("allowed-scm-providers")) == 0 {
		errs = append(errs, errors.New("--applicationset-namespaces would let any tenant send SCM tokens anywhere: "+
			"set --enable-scm-providers=false, or list --allowed-scm-providers"))
	}
	if _, err := log.ParseLevel(o.LogLevel()); err != nil {
		errs = append(errs, fmt.Errorf("--loglevel %q: use debug, info, warn or error", o.LogLevel()))
	}
	if !slices.Contains([]string{"json", "text", ""}, strings.ToLower(o.String("logformat"))) {
		errs = append(errs, fmt.Errorf("--logformat %q: use json or text", o.String("logformat")))
	}
	_, err := o.repoServerTLS()
	return errors.Join(append(errs, err)...)
}
