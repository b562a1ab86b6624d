package controller

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"sync"

	log "github.com/sirupsen/logrus"

	"github.com/appset-ext/appset-ext/internal/metrics"
)

var watchedResources = []string{"applications", "applicationsets", "appprojects", "configmaps", "secrets"}

// A watchMonitor tells when a watch cannot be had, as the controller then acts on what it last saw.
// It sits in the transport, where it also sees the informers that Argo CD's code starts by itself.
type watchMonitor struct {
	down sync.Map // the names of resources
}

func (m *watchMonitor) wrap(next http.RoundTripper) http.RoundTripper {
	return monitoredTransport{m, next}
}

type monitoredTransport struct {
	monitor *watchMonitor
	next    http.RoundTripper
}

func (t monitoredTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	resource, query := path.Base(request.URL.Path), request.URL.Query()
	byInformer := query.Has("watch") || query.Has("resourceVersion") || query.Has("limit")
	if request.Method != http.MethodGet || !slices.Contains(watchedResources, resource) || !byInformer || request.Context().Err() != nil {
		return response, err
	}
	switch {
	case err != nil:
		t.monitor.failed(resource, err)
	case response.StatusCode != http.StatusOK:
		t.monitor.failed(resource, errors.New(response.Status))
	case query.Has("watch"): // a list that succeeds proves nothing
		t.monitor.started(resource)
	}
	return response, err
}

func (m *watchMonitor) failed(resource string, err error) {
	metrics.WatchUp.WithLabelValues(resource).Set(0)
	if _, known := m.down.Swap(resource, true); !known {
		log.WithField("resource", resource).WithError(err).Error("cannot watch; changes are not seen until this is mended")
	}
}

func (m *watchMonitor) started(resource string) {
	metrics.WatchUp.WithLabelValues(resource).Set(1)
	if _, wasDown := m.down.LoadAndDelete(resource); wasDown {
		log.WithField("resource", resource).Info("watching again")
	}
}
