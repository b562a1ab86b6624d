package inspect

import (
	"errors"
	"fmt"
	"io"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A Proposal is a change that has yet to be applied. The zero value changes nothing.
type Proposal struct {
	config     *envconfig.Config
	configFile string
	sets       []*v1alpha1.ApplicationSet
}

// ReadProposal reads a ConfigMap, or Helm values, and ApplicationSets. It refuses any with faults.
func ReadProposal(paths []string, stdin io.Reader) (Proposal, error) {
	var p Proposal
	var faults []error
	errs := manifest.Read(paths, stdin, func(d manifest.Document) {
		if err := p.add(d); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", d.File, d.Line, err))
		}
	})
	err := errors.Join(append(errs, faults...)...)
	if err == nil && len(paths) > 0 && p.config == nil && p.sets == nil {
		err = fmt.Errorf("-f holds no ApplicationSet, and no %s or Helm values for it", envconfig.ConfigMapName)
	}
	return p, err
}

func (p *Proposal) add(d manifest.Document) error {
	if params := d.Params(); params != nil {
		if p.config != nil {
			return fmt.Errorf("%s already proposes a ConfigMap", p.configFile)
		}
		p.config, p.configFile = &params.Config, d.File
		_, faults := envconfig.Compile(params.Config)
		return faults.Err()
	}
	if !d.Is("ApplicationSet") {
		return nil
	}
	set := &v1alpha1.ApplicationSet{}
	if err := d.Into(set); err != nil {
		return err
	} else if set.Name == "" {
		return errors.New("the ApplicationSet has no name")
	}
	p.sets = append(p.sets, set)
	_, faults := merge.New(globalignore.Policy{}, set, merge.Options{})
	return faults.Err()
}
