package live

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

func (s *Store) listWatch() *cache.ListWatch {
	return &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
}

func (s *Store) stream(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	return s.client.Get().NamespaceIfScoped(s.namespace, s.namespace != "").Resource(application.ApplicationPlural).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
}

// list trims each Application as it arrives, so that the whole reply is never in memory.
func (s *Store) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	body, err := s.stream(ctx, options)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var reply struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []item          `json:"items"`
	}
	if err := json.UnmarshalRead(body, &reply, asKubernetes); err != nil {
		return nil, err
	}
	list := &metainternalversion.List{ListMeta: reply.Metadata}
	for _, item := range reply.Items {
		list.Items = append(list.Items, item.app)
	}
	return list, nil
}

type item struct{ app *Application }

func (i *item) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	text, err := decoder.ReadValue()
	if err == nil {
		i.app, err = decode(text)
	}
	return err
}

func (s *Store) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := s.stream(ctx, options)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(&events{body: body, decoder: jsontext.NewDecoder(body, asKubernetes)},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// events decodes a watch.
type events struct {
	body    io.Closer
	decoder *jsontext.Decoder
	event   struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
}

func (e *events) Decode() (watch.EventType, runtime.Object, error) {
	if err := json.UnmarshalDecode(e.decoder, &e.event); errors.Is(err, io.ErrUnexpectedEOF) {
		return "", nil, io.ErrUnexpectedEOF // bare, the watcher takes it for the end of the stream
	} else if err != nil {
		return "", nil, err
	}
	if e.event.Type == watch.Error {
		status := &metav1.Status{}
		return watch.Error, status, json.Unmarshal(e.event.Object, status, asKubernetes)
	}
	app, err := decode(e.event.Object)
	return e.event.Type, app, err
}

func (e *events) Close() { _ = e.body.Close() }
