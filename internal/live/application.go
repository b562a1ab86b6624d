// Package live holds the cluster's Applications with the record of who edited each, and writes to them.
//
// Most of an Application is status that a pass never reads, so only what it does read is decoded.
// The whole document is held compressed, for the rare rule or write that needs it.
package live

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"sync/atomic"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	synccommon "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	kjson "sigs.k8s.io/json"

	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// An Application is one version of a live Application, with its status trimmed.
// It is shared: never change it, and never send it back whole.
type Application struct {
	v1alpha1.Application
	// Unreadable, unless nil, is why only the metadata could be decoded. Such an Application is never written.
	Unreadable error

	packed  packed
	replied bool // it came in a reply, and the watch has yet to get there; guarded by the store
	record  atomic.Pointer[ledger.Record]
}

// JSON returns the whole Application as the API server sent it. Only those of a store have that.
func (a *Application) JSON() ([]byte, error) { return a.packed.unpack() }

// Live returns the Application for [merge.Keeper.Keep]. A nil one does not exist.
func (a *Application) Live() merge.Live {
	if a == nil {
		return merge.Live{}
	}
	return merge.Live{Application: &a.Application, JSON: a.JSON, Record: a.Record()}
}

// Record says who made the edits in this version.
func (a *Application) Record() *ledger.Record { return a.record.Load() }

// Key returns the namespace and name.
func (a *Application) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: a.Namespace, Name: a.Name}
}

// Owner returns the ApplicationSet that controls the Application, if one does.
func (a *Application) Owner() (types.NamespacedName, bool) {
	owner := metav1.GetControllerOfNoCopy(a)
	apiVersion, kind := v1alpha1.ApplicationSetSchemaGroupVersionKind.ToAPIVersionAndKind()
	if owner == nil || owner.APIVersion != apiVersion || owner.Kind != kind {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: a.Namespace, Name: owner.Name}, true
}

// trimmed is what is decoded of an Application. Of status, that is what Argo CD's reconciler and
// its progressive syncs read.
type trimmed struct {
	Metadata trimmedMetadata `json:"metadata"`
	// Argo CD's types are left to Kubernetes' own decoder, as asKubernetes refuses some of their tags.
	Spec      jsontext.Value `json:"spec"`
	Operation jsontext.Value `json:"operation"`
	Status    struct {
		Health struct {
			Status health.HealthStatusCode `json:"status"`
		} `json:"health"`
		Sync struct {
			Status    v1alpha1.SyncStatusCode `json:"status"`
			Revision  string                  `json:"revision"`
			Revisions []string                `json:"revisions"`
		} `json:"sync"`
		ReconciledAt *metav1.Time `json:"reconciledAt"`
		Conditions   []struct {
			Type string `json:"type"`
		} `json:"conditions"`
		OperationState *struct {
			Phase     synccommon.OperationPhase `json:"phase"`
			StartedAt metav1.Time               `json:"startedAt"`
		} `json:"operationState"`
	} `json:"status"`
}

type trimmedMetadata struct {
	metav1.ObjectMeta
	ManagedFields []struct {
		Manager  string       `json:"manager"`
		Time     *metav1.Time `json:"time"`
		FieldsV1 struct {
			Metadata jsontext.Value `json:"f:metadata,omitzero"`
			Spec     jsontext.Value `json:"f:spec,omitzero"`
		} `json:"fieldsV1"`
	} `json:"managedFields"`
}

// asKubernetes decodes as Kubernetes' clients do, without their second scan of the input.
var asKubernetes = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.MatchCaseInsensitiveNames(false),
	jsonv1.ReportErrorsWithLegacySemantics(false))

// fieldSets has recent managedFields by their text. The Applications of a set mostly have the same.
var fieldSets = lru.New(256)

func sharedFieldSet(text string) *metav1.FieldsV1 {
	const longestShared = 8 << 10 // so that the cache stays small
	if known, ok := fieldSets.Get(text); ok {
		return known.(*metav1.FieldsV1)
	}
	fields := metav1.NewFieldsV1(text)
	if len(text) <= longestShared {
		fieldSets.Add(text, fields)
	}
	return fields
}

// decode leaves out the whole text. It fails only if not even the metadata can be read.
func decode(text []byte) (*Application, error) {
	a := &Application{}
	var t trimmed
	err := json.Unmarshal(text, &t, asKubernetes)
	if err == nil && t.Spec != nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(t.Spec, &a.Spec)
	}
	if err == nil && t.Operation != nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(t.Operation, &a.Operation)
	}
	if err != nil {
		var only struct {
			Metadata trimmedMetadata `json:"metadata"`
		}
		if err := json.Unmarshal(text, &only, asKubernetes); err != nil {
			return nil, fmt.Errorf("decoding an Application: %w", err)
		}
		t = trimmed{Metadata: only.Metadata}
		a = &Application{Unreadable: fmt.Errorf("the Application %q cannot be read: %w", t.Metadata.Name, err)}
	}
	a.SetGroupVersionKind(v1alpha1.ApplicationSchemaGroupVersionKind)
	a.ObjectMeta = t.Metadata.ObjectMeta
	for _, entry := range t.Metadata.ManagedFields {
		if entry.FieldsV1.Metadata == nil && entry.FieldsV1.Spec == nil {
			continue
		}
		fields, err := json.Marshal(&entry.FieldsV1, asKubernetes)
		if err != nil {
			return nil, err
		}
		a.ManagedFields = append(a.ManagedFields, metav1.ManagedFieldsEntry{Manager: entry.Manager, Time: entry.Time, FieldsV1: sharedFieldSet(string(fields))})
	}

	status := &t.Status
	a.Status.Health.Status, a.Status.ReconciledAt = status.Health.Status, status.ReconciledAt
	a.Status.Sync.Status, a.Status.Sync.Revision, a.Status.Sync.Revisions = status.Sync.Status, status.Sync.Revision, status.Sync.Revisions
	for _, condition := range status.Conditions {
		a.Status.Conditions = append(a.Status.Conditions, v1alpha1.ApplicationCondition{Type: condition.Type})
	}
	if state := status.OperationState; state != nil {
		a.Status.OperationState = &v1alpha1.OperationState{Phase: state.Phase, StartedAt: state.StartedAt}
	}
	return a, nil
}
