package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A Proposal is a change that has yet to be applied. The zero value changes nothing.
type Proposal struct {
	// Sets limits the plan to some ApplicationSets. Files of others are passed over, whatever their faults.
	Sets argocd.SetGlob
	// Prune deletes those of them that the files lack.
	Prune bool

	config     *envconfig.Config
	configFile string
	bareValues string // a file of Helm values that sets no parameters
	sets       []*v1alpha1.ApplicationSet
	known      int
}

// Read reads a ConfigMap, or Helm values, and ApplicationSets. It refuses any with faults.
// Namespace is that of a set that names none.
func (p *Proposal) Read(paths []string, stdin io.Reader, namespace string) error {
	if len(paths) == 0 && p.Prune {
		return errors.New("--prune deletes the ApplicationSets that the files lack, so give files with -f")
	}
	var faults []error
	errs := manifest.Read(paths, stdin, func(d manifest.Document) {
		if err := p.add(d, namespace); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", d.File, d.Line, err))
		}
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { // a directory may hold any tool's files
		unread, ok := errors.AsType[*manifest.Unread](err)
		return ok && !unread.Named && !unread.Ours
	})
	if p.config == nil && p.bareValues != "" {
		p.config, p.configFile = &envconfig.Config{}, p.bareValues
	}
	err := errors.Join(append(errs, faults...)...)
	if err == nil && len(paths) > 0 && p.known == 0 {
		err = fmt.Errorf("-f holds no ApplicationSet, and no %s or Helm values for it", envconfig.ConfigMapName)
	}
	return err
}

func (p *Proposal) add(d manifest.Document, namespace string) (err error) {
	switch params := d.Params(); {
	case params != nil:
		err = p.addParams(d, params)
	case d.IsChartValues():
		p.bareValues = d.File
	case d.Is("ApplicationSet"):
		err = p.addSet(d, namespace)
	default:
		return nil
	}
	p.known++
	return err
}

func (p *Proposal) addParams(d manifest.Document, params *manifest.Params) error {
	if p.config != nil {
		return fmt.Errorf("%s already proposes a ConfigMap", p.configFile)
	}
	p.config, p.configFile = &params.Config, d.File
	_, faults := envconfig.Compile(params.Config)
	return faults.Err()
}

func (p *Proposal) addSet(d manifest.Document, namespace string) error {
	key := types.NamespacedName{Namespace: cmp.Or(d.Get("metadata", "namespace").Text(), namespace), Name: d.Get("metadata", "name").Text()}
	if key.Name == "" {
		return errors.New("the ApplicationSet has no name")
	} else if !p.Sets.Matches(key) {
		return nil
	}
	set := &v1alpha1.ApplicationSet{}
	if err := d.Into(set); err != nil {
		return err
	}
	set.Namespace, p.sets = key.Namespace, append(p.sets, set)
	_, faults := merge.New(globalignore.Policy{}, set, merge.Options{})
	return faults.Err()
}
