package builtinapi

import "stevedore/connectors/errcode"

// Proposer is a step that has names to propose for its lists of columns, by property. It is asked even if Prepare failed.
type Proposer interface {
	Proposals() map[string][]string
}

// ItemLimiter is a target that has an error limit in each item of a list.
type ItemLimiter interface {
	// AllowRejects returns, for each item that allows no rejected row, the answer that allows any number.
	AllowRejects() []errcode.Answer
}
