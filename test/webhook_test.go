package test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/appset-ext/appset-ext/test/lab"
)

// mutate has the API server label the namespace's Applications, and limit their history.
func mutate(t *testing.T, argo *lab.Namespace) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/labels","value":{"policy.example.com/checked":"true"}},{"op":"add","path":"/spec/revisionHistoryLimit","value":3}]`),
		}
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	argo.Create(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [argoproj.io], apiVersions: ["*"], resources: [applications], operations: [CREATE, UPDATE]}]
`, argo.Name, server.URL, base64.StdEncoding.EncodeToString(ca)))
}

func TestMutatingWebhook(t *testing.T) {
	r, controller := newRollout(t, install(t))
	argo := r.argo
	mutate(t, argo)
	lab.Eventually(t, lab.Patience, func() error { // until the API server has taken the webhook in
		argo.Patch(lab.Application, "shop-n00", "probe", "status: {sourceType: Helm}")
		return argo.Check(lab.Application, "shop-n00", "/spec/revisionHistoryLimit", "3")
	})

	// With no rule the controller cannot win, and must not try forever.
	r.finish("2.0.0", func() { r.upgrade("2.0.0") })
	controller.Settle(0)

	recipe := recipes(t)["A mutating webhook"]
	maps.Copy(recipe, trustUpdater)
	reload(argo, controller, recipe)
	r.finish("3.0.0", func() { r.upgrade("3.0.0") })
	controller.Settle(0)
	writes := r.tap.ApplicationWrites()
	argo.Refresh("shop")
	assert.Equal(t, writes, r.tap.ApplicationWrites())
	argo.Await("shop-n19", "/metadata/labels/policy.example.com~1checked", `"true"`)
}
