// Package compatibility holds the tests of the two promises: files saved by a release still open, and names that it offered still work.
// Its testdata is what releases left. Add to it; never change it.
package compatibility
