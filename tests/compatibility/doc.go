// Package compatibility tests that files saved by a release still open and run, and that its commands,
// components and error codes are still there.
// Its testdata is what releases left. Add to it; never change it.
package compatibility
