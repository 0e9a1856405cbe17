package tablewriter

import (
	"stevedore/components"
	"stevedore/connectors/record"
)

// RejectFunc makes error data of a row, as components.Node.RejectRow does. An error stops the load.
type RejectFunc func(batch *record.Batch, row int, field string, reason error) error

// Input is the rows that fill a table. Most targets take it from their node, with [InputOf].
type Input struct {
	Rows components.Inlet
	// NewColumns are the columns of the table, if that has to be created.
	NewColumns record.Schema
	// Reject is given each row that the table cannot take.
	Reject RejectFunc
	// WritesAlone says that nothing else uses the transaction while the rows are loaded.
	WritesAlone bool
}

// InputOf returns the rows of a node's inlet "in".
func InputOf(node components.Node) Input {
	return Input{Rows: node.Input("in"), NewColumns: newColumnsOf(node), Reject: node.RejectRow, WritesAlone: node.WritesAlone()}
}

// newColumnsOf prefers the columns of the inlet "schema", if the node has such a link.
func newColumnsOf(node components.Node) record.Schema {
	if model := node.Input("schema"); model != nil {
		return model.Schema()
	}
	return node.Input("in").Schema()
}
