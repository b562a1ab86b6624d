package test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/test/lab"
	"github.com/appset-ext/appset-ext/test/lab/repos"
)

func TestParityOfClusterGenerators(t *testing.T) {
	tw := newTwins(t)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, `spec: {syncPolicy: {preserveResourcesOnDeletion: true}, template: {metadata: {labels: {tier: "{{.metadata.labels.tier}}"}}},
			generators: [{matrix: {generators: [{list: {elements: [{part: a}]}},
				{merge: {mergeKeys: [name], generators: [{clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}}}, {list: {elements: [{name: eu}]}}]}}]}}]}`))
		argo.Create(clusterSecret("eu"))
		argo.Await("shop-eu", "/metadata/labels/tier", "gold")
	})
	tw.do(func(argo twin) {
		argo.Create(clusterSecret("us"))
		argo.Patch(lab.Secret, "eu", "admin", "metadata: {labels: {tier: silver}}")
		argo.Await("shop-eu", "/metadata/labels/tier", "silver")
		argo.Await("shop-us")
	})
	tw.do(func(argo twin) {
		argo.Delete(lab.Secret, "eu")
		awaitGone(argo.Namespace, "shop-eu")
	})
}

func TestParityOfTheClusterDecisionGenerator(t *testing.T) {
	tw := newTwins(t)
	tw.ours.Create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: decisions.example.com}, spec: {
		group: example.com, scope: Namespaced, names: {kind: Decision, plural: decisions},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	decision := lab.ConfigMap
	decision.Group, decision.Kind = "example.com", "Decision"
	tw.do(func(argo twin) {
		argo.Create(clusterSecret("eu"))
		argo.Create(clusterSecret("us"))
		argo.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: decisions}, rules: [{apiGroups: [example.com], resources: [decisions], verbs: [list]}]}`)
		argo.Grant("Role", "decisions", argo.ControllerUser())
		argo.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: duck}, data: {apiVersion: example.com/v1, kind: decisions, statusListKey: chosen, matchKey: cluster}}`)
		lab.Eventually(t, lab.Patience, func() error {
			return argo.TryCreate(`{apiVersion: example.com/v1, kind: Decision, metadata: {name: where}, status: {chosen: [{cluster: eu}]}}`)
		})
		argo.Create(merged(t, shop, `spec: {generators: [{clusterDecisionResource: {configMapRef: duck, name: where, requeueAfterSeconds: 2}}]}`))
		argo.Await("shop-eu")
	})
	tw.do(func(argo twin) { // nothing watches it, so only polling finds this
		argo.Patch(decision, "where", "admin", "status: {chosen: [{cluster: eu}, {cluster: us}]}")
		argo.Await("shop-us")
	})
}

func TestParityOfGeneratorsThatCallServers(t *testing.T) {
	var pulls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch path := strings.TrimPrefix(r.URL.Path, "/api/v3"); {
		case path == "/api/v1/getparams.execute" && r.Header.Get("Authorization") == "Bearer token" && strings.Contains(string(body), `"applicationSetName":"shop"`):
			fmt.Fprint(w, `{"output": {"parameters": [{"name": "plugin"}]}}`)
		case path == "/repos/acme/shop/pulls":
			fmt.Fprintf(w, `[{"number": %d, "title": "t", "user": {"login": "u"}, "head": {"ref": "fix", "sha": "0123456789abcdef"}, "base": {"ref": "main"}}]`, 1+pulls.Load())
		case path == "/orgs/acme/repos":
			fmt.Fprint(w, `[{"id": 1, "name": "repo", "owner": {"login": "acme"}, "default_branch": "main", "ssh_url": "git@git.example.com:acme/repo.git"}]`)
		case path == "/repos/acme/repo/branches/main":
			fmt.Fprint(w, `{"name": "main", "commit": {"sha": "0123456789abcdef"}}`)
		default:
			t.Errorf("unexpected request for %s: %s", r.URL, body)
		}
	}))
	t.Cleanup(server.Close)

	tw := newTwins(t)
	tw.do(func(argo twin) {
		argo.Patch(lab.Secret, "argocd-secret", "admin", "stringData: {plugin.token: token}")
		argo.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: plugin}, data: {token: $plugin.token, baseUrl: "` + server.URL + `"}}`)
		argo.Create(merged(t, shop, fmt.Sprintf(`spec: {generators: [
			{plugin: {configMapRef: {name: plugin}, requeueAfterSeconds: 3600}},
			{scmProvider: {github: {organization: acme, api: %[1]q}, template: {metadata: {name: "shop-{{.repository}}"}, spec: {project: "", destination: {}}}}},
			{pullRequest: {github: {owner: acme, repo: shop, api: %[1]q}, requeueAfterSeconds: 2, template: {metadata: {name: "shop-{{.number}}"}, spec: {project: "", destination: {}}}}}]}`,
			server.URL)))
		for _, app := range []string{"shop-plugin", "shop-repo", "shop-1"} {
			argo.Await(app)
		}
	})
	pulls.Add(1)
	tw.do(func(argo twin) { // the shortest polling interval counts
		argo.Await("shop-2")
		awaitGone(argo.Namespace, "shop-1")
	})
}

func TestParityOfGitGeneratorsAndTheWebhook(t *testing.T) {
	repo := repos.New(t)
	repo.Commit(map[string]string{"apps/a/config.json": `{"size": "small"}`})
	tw := newTwins(t, repos.StartServer(t)...)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, fmt.Sprintf(`spec: {template: {metadata: {name: "shop-{{.path.basename}}-{{.size | default \"dir\"}}"}}, generators: [
			{git: {repoURL: %[1]q, revision: main, directories: [{path: "apps/*"}], requeueAfterSeconds: 3600}},
			{git: {repoURL: %[1]q, revision: main, files: [{path: "apps/*/config.json"}], requeueAfterSeconds: 3600}}]}`, repo.URL)))
		argo.Await("shop-a-dir")
		argo.Await("shop-a-small")
	})

	repo.Commit(map[string]string{"apps/b/config.json": `{"size": "large"}`})
	tw.do(func(argo twin) {
		push := fmt.Sprintf(`{"ref": "refs/heads/main", "repository": {"html_url": %q, "default_branch": "main"}}`, repo.URL)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, argo.controller.Webhook, strings.NewReader(push))
		require.NoError(t, err)
		request.Header.Set("X-GitHub-Event", "push")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode)
		argo.Await("shop-b-large")
	})
}

func TestParityOnArgoCDsExamples(t *testing.T) {
	examples := lab.ArgoPath("applicationset/examples")
	repo := repos.New(t)
	require.NoError(t, os.CopyFS(filepath.Join(repo.Dir, "applicationset/examples"), os.DirFS(examples)))
	repo.Commit(nil)

	var sets []string
	require.NoError(t, filepath.WalkDir(examples, func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(path, ".yaml") {
			return err
		}
		text := strings.ReplaceAll(lab.ReadFile(t, path), "https://github.com/argoproj/argo-cd.git", repo.URL)
		var set v1alpha1.ApplicationSet
		if yaml.UnmarshalStrict([]byte(text), &set) == nil && set.Kind == "ApplicationSet" && !argocd.Uses(&set, func(g v1alpha1.ApplicationSetNestedGenerator) bool {
			return g.SCMProvider != nil || g.PullRequest != nil || g.Plugin != nil || g.Oci != nil || g.Git != nil && g.Git.RepoURL != repo.URL
		}) {
			own := fmt.Sprint("example-", len(sets)) // many share their names
			sets = append(sets, merged(t, text, fmt.Sprintf("{metadata: {name: %s}, spec: {template: {metadata: {name: %q}}}}", own, own+"-"+set.Spec.Template.Name)))
		}
		return err
	}))

	tw := newTwins(t, repos.StartServer(t)...)
	accepted := 0
	tw.do(func(argo twin) {
		argo.Create(clusterSecret("eu"))
		accepted = 0
		for _, set := range sets {
			if argo.TryCreate(set) == nil { // the CRD refuses some of the design's drafts
				accepted++
			}
		}
		argo.controller.Settle(accepted)
	})
	applications := len(tw.ours.List(lab.Application))
	t.Logf("%d examples, with %d Applications", accepted, applications)
	assert.GreaterOrEqual(t, accepted, 25)
	assert.GreaterOrEqual(t, applications, 40)
}

func TestAClusterSecretMakesPassesOnlyOverSetsThatMaySelectIt(t *testing.T) {
	argo := install(t)
	selecting := func(name, generator string) {
		argo.Create(merged(t, shop, fmt.Sprintf(`{metadata: {name: %s}, spec: {generators: [%s], template: {metadata: {name: "%[1]s-{{.name}}"}}}}`, name, generator)))
	}
	selecting("prod", `{clusters: {selector: {matchLabels: {env: prod}}}}`)
	selecting("dev", `{clusters: {selector: {matchLabels: {env: dev}}}}`)
	selecting("templated", `{matrix: {generators: [{list: {elements: [{env: prod}]}}, {clusters: {selector: {matchLabels: {env: "{{.env}}"}}}}]}}`)
	selecting("other", `{clusters: {selector: {matchLabels: {env: other}}}}`)
	controller := argo.Start(lab.Launch{})
	controller.Settle(4)
	passesOverOther := func() int { return strings.Count(controller.Log(), `"Name":"other"`) }
	before := passesOverOther()
	require.Positive(t, before)

	argo.Create(merged(t, clusterSecret("eu"), "metadata: {labels: {env: prod}}"))
	argo.Await("prod-eu")
	argo.Await("templated-eu")
	argo.Patch(lab.Secret, "eu", "admin", "metadata: {labels: {env: dev}}")
	argo.Await("dev-eu")
	awaitGone(argo, "prod-eu")
	controller.Settle(0)
	assert.Equal(t, before, passesOverOther())
}
