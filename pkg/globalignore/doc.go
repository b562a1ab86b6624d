// Package globalignore is the model of ignore rules: what people type ([Spec]), its checked and
// compiled form ([Rule]), the Applications a rule applies to, and the paths it selects in them.
//
// # Pointers
//
// A pointer is RFC 6901, checked against Argo CD's Application type, with a few additions:
//
//	/spec/source/targetRevision         a field
//	/spec/sources/*/targetRevision      * is every element or key
//	/spec/sources/1                     a position in the generated list; past its end, in the live one
//	/metadata/labels/example.com/team   a / inside a label or annotation key needs no escape
//	/metadata/annotations/example.*     * inside such a key is a glob
//	spec/SyncPolicy                     the leading / and the letter case of fields are forgiven
//
// These are refused, each with a fix:
//
//	/spec/source/targetRevison          no such field
//	/spec/sources/targetRevision        a list needs an index or *
//	/spec/project/name                  a string has no fields
//
// # jq
//
// An expression is run by gojq for the paths it yields. A bare key in labels[...] or
// annotations[...] is a key, iterating over something absent selects nothing, and a select whose
// condition fails passes over that element. A run is bounded in time and memory. To that end, an
// expression that does more than paths and plain tests runs in a child process: the calling program
// itself, started again.
//
// # Stock rules
//
// [CompileStock] compiles an ApplicationSet's own spec.ignoreApplicationDifferences. Those select
// what they select in Argo CD's controller, so none of the additions above applies to them.
package globalignore
