// Package merge decides what an Application should be, given what its ApplicationSet generated,
// what is live in the cluster, and the rules. It has no Kubernetes client and changes no input.
//
// [New] merges the global rules with a set's own. [Keeper.Keep] then works in rounds:
//
//  1. align pairs the generated and the live Application into a tree of their differences
//  2. decide marks the differences that a rule keeps, and the guards unmark some
//  3. build makes the desired Application: live where marked, generated elsewhere
//
// A round that changed something is followed by one on its result, so that what Keep returns is
// what it would also return once that is live.
package merge
