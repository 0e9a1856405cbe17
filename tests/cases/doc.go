// Package cases loads small inputs of the kinds that break other loaders, on every write path.
// testdata/expected.json gives the set-up and the right result of each.
package cases
