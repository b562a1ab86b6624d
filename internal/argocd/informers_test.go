package argocd

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	fakecache "k8s.io/client-go/tools/cache/testing"
)

func TestAnInformerHasNotSyncedUntilItsHandlerHasRun(t *testing.T) {
	source := fakecache.NewFakeControllerSource()
	defer source.Shutdown()
	source.Add(&corev1.ConfigMap{Name: "slow"})
	var handled atomic.Bool
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source, ObjectType: &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: func(any) {
			time.Sleep(100 * time.Millisecond)
			handled.Store(true)
		}},
	})
	go informer.RunWithContext(t.Context())
	require.True(t, cache.WaitFor(t.Context(), "", informer.HasSyncedChecker()))
	assert.True(t, handled.Load())
}
