package builtinapi

import (
	"io"

	"stevedore/connectors/record"
)

// RunReader is the part of a Node that tells of the whole run so far: its called scripts, and its earlier attempts.
// The rejects include those of a run whose files it only archives, unless that run got as far as this node.
type RunReader interface {
	// RejectedInRun counts the rejects, with those that were discarded.
	RejectedInRun() int64
	// RejectsSoFar returns the start of the error data, within FirstRejectRows and FirstRejectBytes.
	// It has the columns of an errors port, and its secrets are masked.
	RejectsSoFar() (*record.Batch, error)
	// WriteReceiptSoFar writes the receipt as a page of HTML, with its secrets masked.
	WriteReceiptSoFar(out io.Writer) error
}

// RejectsReader is a Step that may call RejectsSoFar.
type RejectsReader interface {
	// ReadsRejects only marks the step.
	ReadsRejects()
}

// These bound RejectsSoFar. A run without a project keeps that much in memory, if it could reach a RejectsReader.
const (
	FirstRejectRows  = 20_000
	FirstRejectBytes = 5_000_000
)
