package fakeapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appclientset "github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const (
	// Namespace is the only one.
	Namespace = "argocd"
	// Marker is an Application that each Flush changes last, so that a test can tell when all has arrived.
	Marker = "marker"

	controller = "argocd-applicationset-controller"
)

// A Server holds Applications. Set its hooks before the requests that they are for.
type Server struct {
	// Webhook, if set, changes what the controller writes.
	Webhook func(*v1alpha1.Application)
	// BeforeReply, if set, runs when a write of the controller's has been stored.
	BeforeReply func()
	// Set answers a request for an ApplicationSet.
	Set func() *v1alpha1.ApplicationSet

	t       testing.TB
	mu      sync.Mutex
	apps    map[string]*v1alpha1.Application
	version int
	writes  int
	pending []byte // events that the watch has yet to hear of
	watch   *io.PipeWriter
	watched *sync.Cond
}

// New returns a server with no Applications.
func New(t testing.TB) *Server {
	s := &Server{t: t, apps: map[string]*v1alpha1.Application{}, version: 1}
	s.watched = sync.NewCond(&s.mu)
	return s
}

// Client returns a client for argoproj.io/v1alpha1, whose writes are the controller's. The watch of an earlier client ends.
func (s *Server) Client() rest.Interface {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch = nil
	clientset, err := appclientset.NewForConfig(&rest.Config{Host: "http://127.0.0.1:1", Transport: s, QPS: -1})
	require.NoError(s.t, err)
	return clientset.ArgoprojV1alpha1().RESTClient()
}

// Get returns a copy of an Application, or nil.
func (s *Server) Get(name string) *v1alpha1.Application {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.apps[name].DeepCopy()
}

// Writes counts the controller's writes that were stored.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// Put creates or updates an Application as a manager. With none, managedFields are stored as they are given.
func (s *Server) Put(app *v1alpha1.Application, manager string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(app.DeepCopy(), manager)
}

// Delete deletes an Application, whatever its finalizers.
func (s *Server) Delete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce("DELETED", s.apps[name].DeepCopy())
	delete(s.apps, name)
}

func (s *Server) put(app *v1alpha1.Application, manager string) *v1alpha1.Application {
	old, kind := s.apps[app.Name], "MODIFIED"
	if old == nil {
		app.UID, kind = types.UID(strconv.Itoa(s.version)), "ADDED"
	}
	if app.Namespace = Namespace; manager != "" {
		app = Write(s.t, old, app, manager)
	}
	if manager == controller && s.Webhook != nil {
		s.Webhook(app)
	}
	s.apps[app.Name] = app
	s.announce(kind, app)
	return app
}

func (s *Server) announce(kind string, app *v1alpha1.Application) {
	s.version++
	app.ResourceVersion = strconv.Itoa(s.version)
	s.pending = fmt.Appendf(s.pending, `{"type":%q,"object":%s}`+"\n", kind, encode(s.t, app))
}

// Flush sends the watch all that it has missed, and returns the resourceVersion that Marker then has.
func (s *Server) Flush() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.watch == nil {
		s.watched.Wait()
	}
	marker := s.put(&v1alpha1.Application{Name: Marker}, "")
	_, _ = s.watch.Write(s.pending) // it fails only once the watcher has gone
	s.pending = nil
	return marker.ResourceVersion
}

// RoundTrip answers a request.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	name := path.Base(request.URL.Path)
	switch {
	case strings.Contains(request.URL.Path, "/applicationsets/"):
		return reply(http.StatusOK, encode(s.t, s.Set())), nil
	case request.Method != http.MethodGet:
		response := s.write(request, name)
		if s.BeforeReply != nil && response.StatusCode == http.StatusOK {
			s.BeforeReply()
		}
		return response, nil
	case name != "applications":
		s.Flush() // the controller reads one Application only to learn how far the watch must get
		return reply(http.StatusOK, encode(s.t, s.Get(name))), nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !request.URL.Query().Has("watch") {
		s.pending = nil
		return reply(http.StatusOK, fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"},"items":%s}`, s.version, encode(s.t, slices.Collect(maps.Values(s.apps))))), nil
	}
	response := reply(http.StatusOK, nil)
	response.Body, s.watch = io.Pipe()
	s.watched.Broadcast()
	return response, nil
}

func (s *Server) write(request *http.Request, name string) *http.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, err := io.ReadAll(request.Body)
	require.NoError(s.t, err)
	old := s.apps[name]
	if request.Method == http.MethodPatch {
		patch, err := jsonpatch.DecodePatch(text)
		require.NoError(s.t, err)
		if old == nil {
			return refusal(http.StatusNotFound, metav1.StatusReasonNotFound)
		} else if text, err = patch.Apply(encode(s.t, old)); err != nil {
			return refusal(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
		}
	}
	app := &v1alpha1.Application{}
	require.NoError(s.t, json.Unmarshal(text, app))
	if stored := s.apps[app.Name]; stored != nil && app.ResourceVersion != stored.ResourceVersion {
		return refusal(http.StatusConflict, metav1.StatusReasonConflict)
	}
	s.writes++
	return reply(http.StatusOK, encode(s.t, s.put(app, controller)))
}

func refusal(code int, reason metav1.StatusReason) *http.Response {
	return reply(code, fmt.Appendf(nil, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason))
}

func reply(code int, body []byte) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}
}
