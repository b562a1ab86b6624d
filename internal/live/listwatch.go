package live

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// A resource reads the objects of one kind with a decoder of our own. client-go's decoder fails a
// whole list or watch on one object that it cannot read.
type resource[T runtime.Object] struct {
	client rest.Interface
	// namespace is "" for all.
	namespace, plural string
	decode            func(text []byte) (T, error)
}

func (r resource[T]) listWatch() *cache.ListWatch {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		all := &metainternalversion.List{}
		var err error
		all.ListMeta, err = r.list(ctx, options, func(object T) { all.Items = append(all.Items, object) })
		return all, err
	}
	return &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: r.watch}
}

func (r resource[T]) at(request *rest.Request, key types.NamespacedName) *rest.Request {
	return request.Namespace(key.Namespace).Resource(r.plural).Name(key.Name)
}

// do sends a request, and decodes the object that it is answered with.
func (r resource[T]) do(ctx context.Context, request *rest.Request) (none T, err error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return none, err
	}
	text, _ := result.Raw()
	return r.decode(text)
}

func (r resource[T]) get(ctx context.Context, key types.NamespacedName) (T, error) {
	return r.do(ctx, r.at(r.client.Get(), key))
}

func (r resource[T]) stream(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	return r.client.Get().NamespaceIfScoped(r.namespace, r.namespace != "").Resource(r.plural).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
}

// list decodes each object as it arrives, so that the whole reply is never in memory.
func (r resource[T]) list(ctx context.Context, options metav1.ListOptions, visit func(T)) (metav1.ListMeta, error) {
	body, err := r.stream(ctx, options)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()

	type item struct{}
	var reply struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []item          `json:"items"`
	}
	err = json.UnmarshalRead(body, &reply, asKubernetes, json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *item) error {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		object, err := r.decode(text)
		if err == nil {
			visit(object)
		}
		return err
	})))
	return reply.Metadata, err
}

func (r resource[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := r.stream(ctx, options)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(&events[T]{body: body, decoder: jsontext.NewDecoder(body, asKubernetes), decode: r.decode},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// events decodes a watch.
type events[T runtime.Object] struct {
	body    io.Closer
	decoder *jsontext.Decoder
	decode  func(text []byte) (T, error)
	event   struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
}

func (e *events[T]) Decode() (watch.EventType, runtime.Object, error) {
	if err := json.UnmarshalDecode(e.decoder, &e.event); errors.Is(err, io.ErrUnexpectedEOF) {
		return "", nil, io.ErrUnexpectedEOF // bare, the watcher takes it for the end of the stream
	} else if err != nil {
		return "", nil, err
	}
	if e.event.Type == watch.Error {
		status := &metav1.Status{}
		return watch.Error, status, json.Unmarshal(e.event.Object, status, asKubernetes)
	}
	object, err := e.decode(e.event.Object)
	return e.event.Type, object, err
}

func (e *events[T]) Close() { _ = e.body.Close() }
