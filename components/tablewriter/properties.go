package tablewriter

import (
	"stevedore/components"
	"stevedore/connectors"
)

// The properties that name a table.
var (
	ConnectionProperty = components.Property{
		Name: "connection", Label: "Connection", Kind: components.Connection, Required: true, Variables: true,
		Help: "One of the project's connections. An environment can put another in its place.",
	}
	SchemaProperty = components.Property{
		Name: "schema", Label: "Schema", Kind: components.SchemaName, Variables: true, Help: "Empty is the connection's default.",
	}
	TableProperty = components.Property{
		Name: "table", Label: "Table", Kind: components.TableName, Required: true, Variables: true,
		Help: "Type its name, or pick it from the list.",
	}
)

// TransferStoreProperty names the store through which a server can fetch its rows.
var TransferStoreProperty = components.Property{
	Name: "s3_connection", Label: "Stage through S3", Group: "Advanced", Kind: components.Connection,
	Needs: connectors.BulkTransfer, Variables: true,
	Help: "For Redshift: the rows go to this connection's bucket as compressed files, and are loaded by one COPY.",
}

// KeepSequencesProperty is for a user who may not move a sequence, or wants it where it is.
var KeepSequencesProperty = components.Property{
	Name: "keep_sequences", Label: "Leave sequences where they are", Group: "Advanced", Kind: components.Boolean, Variables: true,
	Default: "false",
	Help:    "On PostgreSQL, the sequence of a serial or identity column is otherwise moved past the loaded ids.",
}

// OnlyNewRowsProperty lets a source with a watermark feed a table that is emptied.
var OnlyNewRowsProperty = components.Property{
	Name: "only_new_rows", Label: "It holds only each run's new rows", Group: "Advanced", Kind: components.Boolean,
	Variables: true, Default: "false",
	Help: "For a table that a watermark feeds, and that is emptied or dropped on purpose. " +
		"The mark goes on, and only the rows of a failed run are read again.",
}

// Location is the values of those properties.
type Location struct {
	Connection string `json:"connection"`
	Schema     string `json:"schema"`
	Table      string `json:"table"`
}

// Name returns the table's name as the user gave it.
func (l Location) Name() connectors.TableName {
	return connectors.TableName{Schema: l.Schema, Name: l.Table}
}
