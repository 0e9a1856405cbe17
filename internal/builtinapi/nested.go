package builtinapi

import (
	"encoding/json"

	"stevedore/components"
	"stevedore/internal/base/wildcard"
)

// SourceRunner is the part of a Node that lets its step use another component.
type SourceRunner interface {
	// NewStep makes the step of another component.
	NewStep(componentType string, properties map[string]json.RawMessage) (components.Step, error)
	// Resolve returns what one of another component's properties stands for, as its step would get it.
	Resolve(componentType, property string, written json.RawMessage) (json.RawMessage, error)
}

// Partitioned is the Node of a Read file whose one file was matched by its driver's own wildcard.
type Partitioned interface {
	Partitions() []wildcard.Partition
}
