package builtinapi

// ColumnNamer is the part of a Node that carries the targets' rules for column names back to the sources.
type ColumnNamer interface {
	// SetNaming is called by a target, in RequestColumns.
	SetNaming(rules Naming)
	// Naming returns the strictest rules that the targets downstream have set.
	Naming() Naming
}

// Naming is what a database demands of the names of columns.
type Naming struct {
	MaxBytes    int // 0 is no limit
	IgnoresCase bool
}
