package engine

import (
	"cmp"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// nodeColumns passes the targets' columns, and what their databases demand of names, back toward the sources.
type nodeColumns struct {
	downstream []connectors.Column // what the nodes after this one ask for
	own        []connectors.Column // what this one asks for
	naming     *builtinapi.Naming  // nil until a target downstream has set it
}

func (c *nodeColumns) RequestedColumns() []connectors.Column { return c.downstream }

func (c *nodeColumns) SetNaming(rules builtinapi.Naming) { c.naming = &rules }

func (c *nodeColumns) Naming() builtinapi.Naming {
	if c.naming == nil {
		// PostgreSQL's limit is the shortest, so a name that is cut to it fits any database.
		return builtinapi.Naming{MaxBytes: 63}
	}
	return *c.naming
}

// addRequestOf adds what one receiver asks for. A column that two want in different types is read as text, and each converts it.
func (c *nodeColumns) addRequestOf(receiver *nodeColumns) {
	known := connectors.SchemaOf(c.downstream)
	for _, column := range receiver.own {
		if i := known.Index(column.Name); i < 0 {
			c.downstream = append(c.downstream, column)
		} else if c.downstream[i].Type != column.Type {
			c.downstream[i].Type = record.Type{}
		}
	}
	c.naming = stricter(c.naming, receiver.naming)
}

func stricter(a, b *builtinapi.Naming) *builtinapi.Naming {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	both := builtinapi.Naming{MaxBytes: min(a.MaxBytes, b.MaxBytes), IgnoresCase: a.IgnoresCase || b.IgnoresCase}
	if both.MaxBytes == 0 { // one of them has no limit
		both.MaxBytes = max(a.MaxBytes, b.MaxBytes)
	}
	return &both
}
