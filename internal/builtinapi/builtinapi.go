// Package builtinapi is what the engine offers the built-in components alone. Unlike package components, it may change.
//
// Each file is one topic. It has the part of [Node] that a step calls, and the optional interfaces of a step that the
// engine calls.
package builtinapi

import "stevedore/components"

// Node is every components.Node that the engine hands out.
type Node interface {
	components.Node

	ColumnNamer
	ComparisonReporter
	ConnectionLocator
	DecisionRequester
	EffectRunner
	FetcherFinder
	FileTracker
	ItemLister
	LockManager
	OutputWriter
	PartRunner
	Recorder
	RehearsalTracker
	RunReader
	ScriptRunner
	ServiceCaller
	SourceRunner
	TableUseFinder
	UpstreamInspector
	WatermarkTracker
	WorkSender
	WriteHistory
}

// Of returns a node with the methods that only built-in components may use.
func Of(node components.Node) Node { return node.(Node) }
