package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/internal/formats/profile"
)

// FileExaminer is a source that can show its input as it is, and describe its values.
type FileExaminer interface {
	// FirstLines needs no Prepare.
	FirstLines(ctx context.Context, node components.Node, count int) ([]string, error)
	// Profile describes the columns over the first rows or, with a limit of 0, over all. It comes after Prepare.
	Profile(ctx context.Context, limit int) (profile.Profile, error)
}
