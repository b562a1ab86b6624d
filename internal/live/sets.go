package live

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	kjson "sigs.k8s.io/json"
)

// Sets reads ApplicationSets, and remembers what our Go types could not hold of each. The cluster's
// CRD may be newer than the Argo CD that is built in.
type Sets struct {
	resource resource[*v1alpha1.ApplicationSet]
	gaps     sync.Map // specVersion -> Gap, only for the specs that have one
	cached   atomic.Pointer[cache.Store]
}

// A Gap is what was lost in decoding the spec of an ApplicationSet. The zero value is no gap.
type Gap struct {
	// Unknown has the paths of the fields that our types lack, such as spec.generators[0].future.
	Unknown []string
	// Unreadable is why none of the spec could be decoded, or nil.
	Unreadable error
}

type specVersion struct {
	uid        types.UID
	generation int64
}

// NewSets returns a reader of one namespace, or with "" of all. The client is one for argoproj.io/v1alpha1.
func NewSets(client rest.Interface, namespace string) *Sets {
	s := &Sets{}
	s.resource = resource[*v1alpha1.ApplicationSet]{client, namespace, application.ApplicationSetPlural, s.decode}
	return s
}

// NewInformer returns the one informer of the sets.
func (s *Sets) NewInformer(resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	informer := cache.NewSharedIndexInformer(s.resource.listWatch(), &v1alpha1.ApplicationSet{}, resync, indexers)
	s.cached.Store(new(informer.GetStore()))
	return informer
}

// Get reads one ApplicationSet from the API server.
func (s *Sets) Get(ctx context.Context, key types.NamespacedName) (*v1alpha1.ApplicationSet, error) {
	set, err := s.resource.get(ctx, key)
	return set.DeepCopy(), err // its spec may be the informer's
}

// List reads all of them from the API server.
func (s *Sets) List(ctx context.Context) (sets []*v1alpha1.ApplicationSet, err error) {
	_, err = s.resource.list(ctx, metav1.ListOptions{}, func(set *v1alpha1.ApplicationSet) { sets = append(sets, set) })
	return sets, err
}

// Gap returns what is missing from a set that this reader has decoded.
func (s *Sets) Gap(set *v1alpha1.ApplicationSet) Gap {
	stored, _ := s.gaps.Load(specVersion{set.UID, set.Generation})
	gap, _ := stored.(Gap)
	return gap
}

// decode gives a version whose spec has not changed the one that the informer has. Most versions
// differ only in their status or annotations.
func (s *Sets) decode(text []byte) (*v1alpha1.ApplicationSet, error) {
	var parts struct {
		Metadata struct {
			metav1.ObjectMeta
			ManagedFields jsontext.Value `json:"managedFields"`
		} `json:"metadata"`
		Status v1alpha1.ApplicationSetStatus `json:"status"`
	}
	if store := s.cached.Load(); store != nil && json.Unmarshal(text, &parts, asKubernetes) == nil {
		set := &v1alpha1.ApplicationSet{ObjectMeta: parts.Metadata.ObjectMeta, Status: parts.Status}
		found, _, _ := (*store).Get(set)
		if known, ok := found.(*v1alpha1.ApplicationSet); ok && known.UID == set.UID && known.Generation == set.Generation && s.Gap(known).Unreadable == nil {
			set.TypeMeta, set.Spec = known.TypeMeta, known.Spec
			return set, nil
		}
	}
	return s.decodeWhole(text)
}

func (s *Sets) decodeWhole(text []byte) (*v1alpha1.ApplicationSet, error) {
	set, gap := &v1alpha1.ApplicationSet{}, Gap{}
	unknown, err := kjson.UnmarshalStrict(text, set, kjson.DisallowUnknownFields)
	if err != nil {
		var rest struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Status   struct {
				Conditions []v1alpha1.ApplicationSetCondition `json:"conditions"`
			} `json:"status"`
		}
		if restErr := kjson.UnmarshalCaseSensitivePreserveInts(text, &rest); restErr != nil && rest.Metadata.Name == "" {
			return nil, restErr
		}
		set, gap.Unreadable = &v1alpha1.ApplicationSet{ObjectMeta: rest.Metadata}, err
		set.Status.Conditions = rest.Status.Conditions
	}
	for _, fault := range unknown {
		if field, ok := errors.AsType[kjson.FieldError](fault); ok && strings.HasPrefix(field.FieldPath(), "spec.") {
			gap.Unknown = append(gap.Unknown, field.FieldPath())
		}
	}
	if key := (specVersion{set.UID, set.Generation}); gap.Unknown != nil || gap.Unreadable != nil {
		s.gaps.Store(key, gap)
	} else {
		s.gaps.Delete(key) // it may have been only the status that could not be read
	}
	return set, nil
}
