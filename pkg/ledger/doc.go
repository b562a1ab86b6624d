// Package ledger knows who changed what in an Application, and when. It has no rules and no template.
//
// A [Record] is that knowledge for one version of one Application:
//
//   - [Open] makes the first, from the ledger annotation and managedFields.
//   - [Record.Observe] takes it to the next version, and notes each change as someone's edit.
//   - [Record.EditAt] says whose edit a difference from the template is.
//   - [Record.Settle] replaces all that is noted with the entries of what is kept, and gives the
//     annotation that stores them. docs/ledger.md describes it.
//   - [Record.Written] takes a settled record past the controller's own write.
//
// A Record never changes, so any goroutine may read it.
package ledger
