// Package merge decides what an Application should be, given what its ApplicationSet generated,
// what is live in the cluster, who edited that, and the rules. It has no Kubernetes client and
// changes no input.
//
// [New] merges the global rules with a set's own. [Keeper.Keep] then works in rounds:
//
//  1. align: package tree pairs the generated and the live Application into a tree of differences
//  2. decide: each difference gets a verdict from the rules, and the guards overturn some
//  3. build: the desired Application is live where a difference is kept, and generated elsewhere
//
// Where a rejected edit has overwritten an earlier one, the next round is on the earlier value. And a
// round that changed something is followed by one on its result, so that what Keep returns is what it
// would also return once that is live. What the last round keeps becomes the ledger's entries.
package merge
