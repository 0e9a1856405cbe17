package engine

import "stevedore/internal/builtinapi"

// This file passes what databases demand of names back to the sources, beside the targets' columns.

// shortestLimit is PostgreSQL's. It holds while no database is known, so that a name which is shortened then fits any.
const shortestLimit = 63

func (n *node) SetNaming(rules builtinapi.Naming) { n.naming = &rules }

func (n *node) Naming() builtinapi.Naming {
	if n.naming == nil {
		return builtinapi.Naming{MostBytes: shortestLimit}
	}
	return *n.naming
}

func stricter(a, b *builtinapi.Naming) *builtinapi.Naming {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	both := builtinapi.Naming{MostBytes: min(a.MostBytes, b.MostBytes), IgnoresCase: a.IgnoresCase || b.IgnoresCase}
	if both.MostBytes == 0 {
		both.MostBytes = max(a.MostBytes, b.MostBytes)
	}
	return &both
}
