package lookahead

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
)

// Node is a node as far as it can be known before it runs.
type Node struct {
	*plan.Node
	// A disabled node is neither earlier nor later than the stage that it is seen from.
	IsEarlier, IsLater bool
	Connection         string
	// SQL is all its statements. The table that a source reads is given as a query.
	SQL string
	// Write is known only in a run.
	Write *components.TableWrite

	plan         *plan.Plan
	keyPrefix    string
	hasWatermark bool
}

// Nodes is all that are seen from one stage.
type Nodes []Node

// StageKey returns the key of the node's stage.
func (n Node) StageKey() string { return n.keyPrefix + n.Stage.Name }

// Empties tells whether the node's SQL deletes every row of a write's table.
func (n Node) Empties(write *components.TableWrite) bool {
	return n.Is(components.Action) && n.Connection == write.Connection && sqltext.Empties(n.SQL, write.Table)
}

// Fills tells whether the node is a target that writes a table.
func (n Node) Fills(connection string, table connectors.TableName) bool {
	return n.Write != nil && n.Write.Connection == connection && sqltext.IsSameTable(n.Write.Table, table)
}

// CleansUp tells a node that only answers a failure or rejects, or that empties a write's table whatever has happened.
// The write may be nil.
func (n Node) CleansUp(write *components.TableWrite) bool {
	return slices.ContainsFunc(n.Stage.Inbound(), func(link *plan.Link) bool {
		alwaysEmpties := link.FromPort == script.Always && write != nil && n.Empties(write)
		return link.IsErrorsOrTotals() || link.FromPort == script.Failure || alwaysEmpties
	})
}

// HandlesOnlyErrors tells a node that runs only after a failure, or whose stage takes an errors or a totals port.
func (n Node) HandlesOnlyErrors() bool {
	takesErrors := slices.ContainsFunc(n.Stage.Inbound(), (*plan.Link).IsErrorsOrTotals)
	return takesErrors || n.plan.Conditions("", nil)[n.Stage].NeedFailure()
}

// WithEmptying adds to a write what the other nodes do to its table. One that is emptied after the load holds only new rows.
func (nodes Nodes) WithEmptying(write components.TableWrite) components.TableWrite {
	for _, other := range nodes {
		if other.Empties(&write) {
			write.Empties = write.Empties || other.IsEarlier
			write.OnlyNewRows = write.OnlyNewRows || other.IsLater
		}
		if other.Fills(write.Connection, write.Table) && other.Write.OnlyNewRows {
			write.Empties = write.Empties || other.IsEarlier && other.Write.Empties
			write.OnlyNewRows = true
		}
	}
	return write
}

// ConsumersOf returns the steps that may use a target's rows. The write is nil for a file.
func (nodes Nodes) ConsumersOf(target *plan.Node, write *components.TableWrite) (consumers []watermark.Consumer) {
	for _, other := range nodes {
		consumer := watermark.Consumer{Node: other.ID, Reads: write != nil && sqltext.Reads(other.SQL, write.Table)}
		isConsumer := false
		switch {
		case other.Disabled:
			isConsumer = consumer.Reads
		case other.Node == target:
			isConsumer = write != nil && strings.TrimSpace(write.SQLAfter) != ""
			consumer.Reads = isConsumer && sqltext.Reads(write.SQLAfter, write.Table)
		case other.IsLater:
			isConsumer = consumer.Reads || nodes.mayUseIndirectly(other, write)
		}

		if !isConsumer {
			continue
		}

		if !other.Disabled {
			consumer.Stage = other.StageKey()
		}
		if other.Is(components.Action) {
			consumer.Calls = other.keyPrefix + other.ID + "/"
		}

		consumers = append(consumers, consumer)
	}

	return consumers
}

// mayUseIndirectly tells a node that could reach a write's rows by way of a view, a procedure or another table.
func (nodes Nodes) mayUseIndirectly(node Node, write *components.TableWrite) bool {
	return node.Writes() && !node.isControlFlow() && !node.CleansUp(write) && !nodes.loadsOtherRows(node, write)
}

// isControlFlow tells a node such as If, Log or Notify, which reaches no data.
func (n Node) isControlFlow() bool {
	reachesData := func(property components.Property) bool {
		isDataConnection := property.IsDataConnection() && property.Needs != connectors.TakesMessages
		return isDataConnection || property.Kind == components.ScriptName
	}
	_, runsCommand := n.Spec.New().(builtinapi.CommandRunner)
	return n.Spec.Category == components.Flow && !runsCommand && !slices.ContainsFunc(n.Spec.Properties, reachesData)
}

// loadsOtherRows tells a target that runs no SQL of its own, and is fed only by the watermarks of other tables.
// One with no source, such as Staging, fetches its rows itself.
func (nodes Nodes) loadsOtherRows(target Node, write *components.TableWrite) bool {
	if !target.Is(components.Target) || target.SQL != "" {
		return false
	}

	hasSource := false
	for _, source := range nodes {
		if source.Disabled || !source.Is(components.Source) || !source.Reaches(target.Node) {
			continue
		}
		if !source.hasWatermark || write != nil && sqltext.Reads(source.SQL, write.Table) {
			return false
		}
		hasSource = true
	}

	return hasSource
}
