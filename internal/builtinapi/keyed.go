package builtinapi

import (
	"context"

	"stevedore/connectors/record"
)

// KeyFetcher is a step that asks the KeyedSource on one of its inlets for rows, in place of reading them all.
type KeyFetcher interface {
	FetchesByKey(port string) bool
}

// KeyedSource is a source that can give just the rows that have some keys.
type KeyedSource interface {
	// CheckKey says why it cannot go by these of its columns. It is asked after Prepare.
	CheckKey(columns []int) error
	// IsFetchedByKey is false if it sends all its rows after all. It is asked after Start.
	IsFetchedByKey() bool
	// FetchKeys passes on the rows whose columns equal a row of keys, and perhaps others. The caller counts them as bypassed.
	FetchKeys(ctx context.Context, columns []int, keys *record.Batch, use func(*record.Batch) error) error
}

// FetcherFinder is the part of a Node that tells a KeyedSource of its receiver.
type FetcherFinder interface {
	// FeedsKeyFetcher tells whether the node's only row link leads to a KeyFetcher.
	FeedsKeyFetcher() bool
}
