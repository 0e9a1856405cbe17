package builtinapi

import (
	"errors"
)

// ErrNothingToRead is returned by the Prepare of a source that has no input this time, and need have none. Its stage is skipped.
var ErrNothingToRead = errors.New("there is no file to read")
