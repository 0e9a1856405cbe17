package download

import (
	"context"
	"iter"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/base/wildcard"
)

// Match is an object that fits a pattern.
type Match struct {
	connectors.Object
	Partitions []wildcard.Partition
}

// Matches gives the objects that fit a pattern, in order. The root comes before the pattern, and is taken as it is written.
func Matches(ctx context.Context, store connectors.Store, root, pattern string) iter.Seq2[Match, error] {
	parsed, plain := wildcard.Parse(pattern), pattern
	if first := strings.IndexAny(pattern, "*?"); first >= 0 {
		plain = pattern[:first]
	}

	names := pattern[len(parsed.Root):]
	descends := strings.Contains(names, "/") || strings.Contains(names, "**")
	return func(yield func(Match, error) bool) {
		for object, err := range store.Scan(ctx, root+plain, descends) {
			if err != nil {
				yield(Match{}, err)
				return
			}
			partitions, fits := parsed.Match(strings.TrimPrefix(object.Path, root+parsed.Root))
			if fits && !yield(Match{object, partitions}, nil) {
				return
			}
		}
	}
}
