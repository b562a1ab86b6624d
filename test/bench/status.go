package main

import (
	"fmt"

	"github.com/appset-ext/appset-ext/test/lab"
)

// status is a patch that gives an Application a status as Argo CD writes it, with so many resources and past syncs.
func status(app string, resourceCount, syncs int) string {
	type object = map[string]any
	const at, revision = "2026-01-01T00:00:00Z", "6f1c0d2e9b7a48c3a5d1e0f2b3c4d5e6f7a8b9c0"
	sources := []object{
		{"repoURL": "https://charts.example.com", "chart": "shop", "targetRevision": "1.0.0", "helm": object{
			"releaseName": app, "valueFiles": []string{"$values/common.yaml", "$values/" + app + ".yaml"},
			"parameters": []object{{"name": "image.tag", "value": "v1"}, {"name": "replicas", "value": "2"}},
		}},
		{"repoURL": "https://git.example.com/values.git", "targetRevision": "main", "ref": "values"},
	}
	revisions := []string{"1.0.0", revision}
	var resources, results, history []object
	for i := range resourceCount {
		name := fmt.Sprintf("%s-part-%d", app, i)
		resources = append(resources, object{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": app, "name": name, "status": "Synced", "health": object{"status": "Healthy"}})
		results = append(results, object{
			"group": "apps", "version": "v1", "kind": "Deployment", "namespace": app, "name": name, "status": "Synced",
			"message": "deployment.apps/" + name + " configured", "hookPhase": "Running", "syncPhase": "Sync",
		})
	}
	for i := range syncs {
		history = append(history, object{"id": i, "deployedAt": at, "deployStartedAt": at, "revisions": revisions, "sources": sources})
	}
	return lab.JSON(object{"status": object{
		"health": object{"status": "Healthy"}, "reconciledAt": "2099-01-01T00:00:00Z", "resources": resources, "history": history,
		"summary": object{"images": []string{"registry.example.com/shop:v1"}},
		"sync": object{"status": "Synced", "revisions": revisions, "comparedTo": object{
			"destination": object{"server": "https://kubernetes.default.svc", "namespace": app}, "sources": sources,
		}},
		"operationState": object{
			"phase": "Succeeded", "startedAt": at, "finishedAt": at, "operation": object{"sync": object{"revisions": revisions}},
			"syncResult": object{"revision": "", "revisions": revisions, "sources": sources, "resources": results},
		},
	}})
}
