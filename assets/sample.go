package assets

import (
	"embed"
	"io/fs"
)

//go:embed sample
var sample embed.FS

// Sample returns the sample project's invented data, its tests and, in the order of their file names, its scripts.
func Sample() fs.FS {
	files, _ := fs.Sub(sample, "sample") // the name is valid
	return files
}
