package pass

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// A recorder drops the reconciler's "updated" event for an update that was not made.
type recorder struct {
	record.EventRecorder
	pass *Pass
}

func (r *recorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	if reason == string(controllerutil.OperationResultUpdated) {
		name, _ := args[len(args)-1].(string)
		if item := r.pass.Item(name); item != nil && !item.Updated {
			return
		}
	}
	r.EventRecorder.Eventf(object, eventType, reason, format, args...)
}
