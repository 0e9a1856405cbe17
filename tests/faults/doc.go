// Package faults holds the tests that kill, starve and cut off the real program. `make soak` runs the seeded ones at length.
package faults
