// Package components is the contract between the engine and a component.
//
// A component is a [Spec] and a [Step]. The Spec declares its ports, properties and variables; its form, validation, JSON
// and manual page all come from that. The Step does the work, through the [Node] that the engine hands it.
// Package tablewriter loads a table for a target, and package componenttest runs a component in a test.
//
// # The order of calls
//
// The engine decodes the resolved properties into a new Step. It then makes each of these calls on all the steps of a
// stage before it goes on to the next: RequestColumns, Prepare, Start, Run and Finish. Then it commits. While a script is
// being designed it stops after Prepare.
//
// # Optional interfaces
//
// A Step may also implement any of these.
//
//	Interface          For        What it enables
//	ColumnRequester    any step   Asks the sources upstream for columns of given types, such as those of a table
//	StageHooks         any step   Work before the first row of the stage moves, and after the last
//	io.Closer          any step   Cleanup, however the stage ends
//	RejectExplainer    any step   More detail about one reject, fetched long after the run
//	RejectParser       a source   Replay of its rejects from their raw text, without the input
//	FieldLocator       a source   Highlights the bad field in the raw text of a row that a later node rejected
//	OwnErrorRule       a target   A rule of its own in place of on_error, max_errors and over_limit
//	RejectObserver     a target   Sees each row that is rejected on the way to it
//	RehearsalFallback  a target   Rehearsal and replay, where its own way of writing allows neither
//	TableWriter        a target   Watermarks, replay and resume that know which table it fills or empties
//	DDLProvider        a target   The SQL that creates or alters its table, shown in the designer
package components
