package pass

import (
	"errors"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// The reconciler announces an update whenever its Patch returns no error, also where the write was
// held or put off. So its announcements are dropped, and announceUpdate makes the true ones.
const (
	updatedReason  = string(controllerutil.OperationResultUpdated)
	updatedMessage = updatedReason + " Application"
	versionField   = "resourceVersion"
)

// announceUpdate makes no event for a write of the controller's own annotations alone.
func (r *Runner) announceUpdate(set *v1alpha1.ApplicationSet, item *Item, more bool) {
	name := item.Generated.Name
	entry := log.WithFields(log.Fields{
		"applicationset": client.ObjectKeyFromObject(set), "application": name, "app-namespace": set.Namespace, versionField: item.Live.ResourceVersion,
	})
	if !more {
		entry.Info("updated the ledger")
		return
	}
	r.Reconciler.Recorder.Eventf(set, corev1.EventTypeNormal, updatedReason, updatedMessage+" %q", name)
	entry.Info(updatedMessage)
}

// A quietRecorder is the reconciler's.
type quietRecorder struct{ record.EventRecorder }

func (r quietRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	if reason != updatedReason {
		r.EventRecorder.Eventf(object, eventType, reason, format, args...)
	}
}

// A replayedError is a real generator's error, on its second way through Argo CD's code.
type replayedError struct{ error }

// QuietFormatter wraps the formatter of the standard logger, which is the one that the reconciler
// uses. It drops the reconciler's word of updates, and errors that the real generators have logged.
type QuietFormatter struct{ log.Formatter }

// Format returns nothing for an entry that is dropped.
func (f QuietFormatter) Format(entry *log.Entry) ([]byte, error) {
	err, _ := entry.Data[log.ErrorKey].(error)
	if errors.As(err, new(replayedError)) || entry.Message == updatedMessage && entry.Data[versionField] == nil {
		return nil, nil
	}
	return f.Formatter.Format(entry)
}
