// Package compatibility tests that files saved by a release still open and run.
// Its testdata is what releases left. Add to it; never change it.
package compatibility
