package pass

import (
	"errors"

	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// The reconciler announces an update whenever its Patch returns no error, also where the write was
// held or put off. So its announcements are dropped, and announceUpdate makes the true ones.
const (
	updatedReason  = string(controllerutil.OperationResultUpdated)
	updatedMessage = updatedReason + " Application"
	versionField   = "resourceVersion"
)

func (p *Pass) announceUpdate(item *Item) {
	name := item.Generated.Name
	p.runner.Reconciler.Recorder.Eventf(p.Set, corev1.EventTypeNormal, updatedReason, updatedMessage+" %q", name)
	p.log.WithFields(log.Fields{"application": name, "app-namespace": p.Set.Namespace, versionField: item.Live.ResourceVersion}).Info(updatedMessage)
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
