//go:build !linux

package file

import "io/fs"

// inodeOf knows nothing here, so a file's versions are told apart by size and time alone.
func inodeOf(fs.FileInfo) (number uint64, changed int64) { return 0, 0 }
