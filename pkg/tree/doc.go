// Package tree compares the editable parts of two Applications: labels, annotations, finalizers
// and spec. It knows nothing of rules, or of who made a change.
//
// [PartsOf] takes those parts from an Application, and [Align] pairs two of them into a tree of
// [Node], one for each place where they differ. One side is called live. The other, the base, is
// what live is compared with: the generated Application, or an earlier live one.
//
// # Addresses
//
// A pointer counts list elements, so it changes when a neighbour is added. An address is a pointer
// that names them:
//
//	/spec/source/targetRevision                  outside lists, the same as the pointer
//	/spec/source/helm/parameters/[tag]/value     the element whose identity is tag
//	/spec/source/helm/parameters/[tag]#2         the second one with that identity
//	/spec/source/helm/valueFiles/[#cb446e37]     a plain string, by its digest, as it is a value
//	/spec/source/kustomize/patches/1             an element with no identity, by its position
//	/spec/sources/0/targetRevision               a source, by its number in a [Sources]
//	/spec/source/helm/valueFiles/(order)         the order of a list
package tree
