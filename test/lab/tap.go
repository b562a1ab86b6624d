package lab

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// A Tap stands between a controller and the API server, to count its writes and to step in.
type Tap struct {
	// Config reaches the API server through the tap, with the rights of ControllerUser.
	Config *rest.Config

	applicationWrites, writes atomic.Int64
	hook                      atomic.Pointer[func(*http.Request)]
	refusal                   atomic.Pointer[refusal]
	lag                       atomic.Pointer[lag]
}

type refusal struct {
	status  int
	matches func(*http.Request) bool
}

type lag struct {
	delay   time.Duration
	matches func(*http.Request) bool
}

// A laggingWriter passes on each part of a reply late.
type laggingWriter struct {
	http.ResponseWriter
	tap     *Tap
	request *http.Request
}

func (w laggingWriter) Write(part []byte) (int, error) {
	if l := w.tap.lag.Load(); l != nil && l.matches(w.request) && w.request.URL.Query().Has("watch") {
		time.Sleep(l.delay)
	}
	return w.ResponseWriter.Write(part)
}

func (w laggingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Tap starts a tap on loopback.
func (n *Namespace) Tap() *Tap {
	n.T.Helper()
	user := n.Cluster.User(n.T, n.ControllerUser())
	target, err := url.Parse(user.Host)
	require.NoError(n.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(user)
	require.NoError(n.T, err)

	tap := &Tap{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook := tap.hook.Load(); hook != nil {
			(*hook)(r)
		}
		if IsApplicationWrite(r) {
			tap.applicationWrites.Add(1)
		}
		if r.Method != http.MethodGet {
			tap.writes.Add(1)
		}
		if refused := tap.refusal.Load(); refused != nil && refused.status != 0 && refused.matches(r) {
			http.Error(w, "refused by the tap", refused.status)
			return
		}
		proxy.ServeHTTP(laggingWriter{w, tap, r}, r)
	}))
	n.T.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	tap.Config = &rest.Config{Host: server.URL}
	return tap
}

// IsApplicationWrite reports whether a request would change an Application.
func IsApplicationWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && strings.Contains(r.URL.Path+"/", "/applications/")
}

// Before sets what to run before each request is passed on.
func (tap *Tap) Before(hook func(*http.Request)) { tap.hook.Store(&hook) }

// Refuse answers some requests with a status, in place of the API server. Zero ends that.
func (tap *Tap) Refuse(status int, matches func(*http.Request) bool) {
	tap.refusal.Store(&refusal{status, matches})
}

// Lag delays the events of some watches.
func (tap *Tap) Lag(delay time.Duration, matches func(*http.Request) bool) {
	tap.lag.Store(&lag{delay, matches})
}

// ApplicationWrites counts the requests to change an Application, whatever came of them.
func (tap *Tap) ApplicationWrites() int { return int(tap.applicationWrites.Load()) }

// Writes counts the requests to change anything.
func (tap *Tap) Writes() int { return int(tap.writes.Load()) }
