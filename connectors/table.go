package connectors

import "stevedore/connectors/record"

// TableName names a table. An empty Schema is the connection's default.
type TableName struct {
	// Database is set only by Describe, for a table of another database than the connection's.
	Database     string `json:",omitempty"`
	Schema, Name string
}

func (n TableName) String() string {
	if n.Schema == "" {
		return n.Name
	}
	if n.Database != "" {
		return n.Database + "." + n.Schema + "." + n.Name
	}
	return n.Schema + "." + n.Name
}

// Table is an existing table, under the name that the catalog has for it.
type Table struct {
	Name    TableName
	Columns []Column
	IsView  bool
	// ID, if set, changes only when the table is created again. SchemaVersion, if set, also changes with other DDL.
	ID, SchemaVersion string
	// Key is the columns of its primary key, if the connector reports them and the database enforces them.
	Key []string
	// Unconstrained promises that only its columns' types and NOT NULL can refuse a row, and that it enforces those types.
	Unconstrained bool
	// Cascades are the other tables whose rows a DELETE here would delete or change.
	Cascades []TableName
	// CannotEmpty, if set, is why deleting all its rows would not do just that.
	CannotEmpty error
	// MayKeepRows says that a trigger, rule or policy could keep rows from a DELETE.
	MayKeepRows bool
	// HasChildren says that other tables inherit from it, so a statement about its own rows must say ONLY.
	HasChildren bool
	// SelfReferences are its foreign keys to itself that each statement checks.
	SelfReferences []Reference
	// UpsertsSomeColumns says that its upsert may leave out Required columns, and then refuses the rows with new keys.
	UpsertsSomeColumns bool
}

// Reference is a foreign key's columns, and those that they refer to.
type Reference struct{ Columns, To []string }

// Column is a column of an existing table.
type Column struct {
	record.Field
	Native     string // the database's own name for the type
	NotNull    bool
	HasDefault bool // it may be left out of a load
	Generated  bool // it must be left out of a load
	Identity   bool // it is Generated, but its loader can be given values for it if the user asks for explicit ids
	Untyped    bool // it stores any value in that value's own type
	// CannotRead, if set, is why its values would not come out as they are stored.
	CannotRead error
	// TakesSpecialValues says that it stores those of its Type, such as an infinite date.
	TakesSpecialValues bool
	// Check, if set, finds values of the column's Type that the database would refuse or change.
	Check Check
	// Literal, if set, takes the place of the dialect's, for a column that needs its values in another spelling.
	Literal func(record.Value) string
	// BadBytes, if set, says that Check refuses only values that hold one of them, so a batch with none needs no check.
	BadBytes string
}

// Check returns why a value, which is not NULL, cannot be stored exactly.
type Check func(values *record.Column, row int) error

// Required tells whether every load must fill the column.
func (c Column) Required() bool { return c.NotNull && !c.HasDefault && !c.Generated }

// SchemaOf returns the columns' names and types.
func SchemaOf(columns []Column) record.Schema {
	schema := make(record.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Field
	}
	return schema
}
