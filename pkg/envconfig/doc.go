// Package envconfig reads rule configuration as people type it, from argocd-cmd-params-cm,
// variables, flags and annotations, and turns it into [globalignore.Spec] values.
// It has no Kubernetes client.
//
// A list is separated by commas or line ends, or is a YAML or JSON list:
//
//	/spec/syncPolicy, /metadata/labels/team
//	["/spec/syncPolicy", "/metadata/labels/team"]
//	[/spec/syncPolicy /metadata/labels/team]     as Helm writes a list; not for jq
//
// A comma inside a jq string, bracket or parenthesis does not separate. Blank items, # comments
// and surrounding spaces and quotes do not count.
package envconfig
