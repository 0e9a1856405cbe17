package connectors

import (
	"strings"

	"stevedore/connectors/record"
)

// Dialect is how a database spells SQL.
type Dialect struct {
	// Name tells this kind of database from others. A table that is created in it keeps the types of columns that were read from its like.
	Name string

	// ColumnType returns the native type that holds every value of a type exactly, or "" if there is none.
	ColumnType func(record.Type) string
	// KeyTypes, if set, returns the native types of a new primary key's columns, where an index cannot hold every ColumnType.
	KeyTypes func(key []record.Type) []string
	// KeySuffix follows a new table's PRIMARY KEY (...), where the database would otherwise not enforce it.
	KeySuffix string
	// Layout, if set, returns the clauses that follow a new table's columns. Either argument may be empty.
	Layout func(distributionKey string, sortKey []string) string
	// HasType, if set, tells whether a column is of a native type as ColumnType or KeyTypes spell it.
	// It is needed where ColumnType does not give that spelling back for the column's Type.
	HasType func(column Column, native string) bool
	// QuoteName returns a name as a quoted identifier. Nil means the standard's double quotes.
	QuoteName func(name string) string
	// Literal returns a value, which is not NULL, as an SQL expression.
	Literal func(record.Value) string
	// FoldName returns the form in which two quoted names are the same name. Nil means as written.
	FoldName func(string) string
	// NewName returns the spelling under which a name is created, or why it cannot be. Nil means as written.
	NewName      func(string) (string, error)
	MaxNameBytes int // 0 is no limit
	MaxColumns   int // 0 is no limit
	// Limit returns the clause that ends a query after some rows. Nil means LIMIT.
	Limit func(rows string) string
	// AfterCreate, if set, returns SQL to offer with a new table's definition, for the user to review.
	AfterCreate func(table TableName, columns []string) string

	// Lock returns the statement that waits for the other holders of a table's lock, and holds it until the transaction ends.
	// Nil means that a transaction has the whole database to itself.
	Lock func(table TableName) string
	// ReadCommitted, if set, is the first statement of a transaction that must see what was committed while it waited for a lock.
	ReadCommitted string
	// TimeOrder is set if times are stored as text of any spelling. It returns an expression that gives
	// such a value as a UTC timestamp in the canonical spelling, or NULL if it is no time.
	TimeOrder func(expression string) string
	// DecimalOrder is set if decimals may be stored as text. It returns an expression that gives one as a float.
	DecimalOrder func(expression string) string

	LocksByName     bool // Lock needs no table, and holds back nothing but Lock
	FixesSnapshot   bool // at a transaction's first statement other than Lock
	WritesLockTable bool // DELETE and an upsert take the table's lock by themselves
	DDLCommits      bool // so it runs in a session of its own, before the load
	TruncateCommits bool // though other DDL may not
	EmptyIsNull     bool // the empty text is stored as NULL
	LoadsFromStore  bool // its loaders can use Load.Staging
	KeepsUnset      bool // its upsert keeps the stored value where a row's is unset
	BareAdd         bool // ALTER TABLE says ADD, not ADD COLUMN

	BackslashEscapes  bool // a backslash escapes the next character in every 'literal'
	EscapeStrings     bool // it does so in E'literals'
	DollarQuotes      bool // $tag$...$tag$ is a literal
	NestedComments    bool
	BracketNames      bool // [name] and `name` are identifiers
	AlternativeQuotes bool // q'[...]' is a literal, with any other delimiter in place of the brackets
	// ProceduralBlocks says that BEGIN, DECLARE and the CREATE of a stored program run on to a line that holds only a slash.
	ProceduralBlocks bool
}

// Quote returns a name as a quoted identifier.
func (d Dialect) Quote(name string) string {
	if d.QuoteName != nil {
		return d.QuoteName(name)
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteTable returns a table's name, with its schema if it has one.
func (d Dialect) QuoteTable(name TableName) string {
	if name.Schema == "" {
		return d.Quote(name.Name)
	}
	quoted := d.Quote(name.Schema) + "." + d.Quote(name.Name)
	if name.Database != "" {
		return d.Quote(name.Database) + "." + quoted
	}
	return quoted
}

// LimitClause ends a query after some rows.
func (d Dialect) LimitClause(rows string) string {
	if d.Limit == nil {
		return "LIMIT " + rows
	}
	return d.Limit(rows)
}

// QuoteAll returns names as a list of quoted identifiers.
func (d Dialect) QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// FoldASCII is the FoldName of a database that ignores the case of ASCII letters, even in quotes, and of no others.
func FoldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
