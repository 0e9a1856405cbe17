// Package testenv decides what a test does on a machine that lacks a server or a program.
package testenv

import (
	"os"
	"testing"
)

// Missing ends a test that needs something which `make test` provides. It skips the test, unless the environment
// variable CI is set: then it fails it, so that a green run there has really run everything.
// A server that only a user can provide, such as a real Redshift cluster, calls for a plain t.Skip.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	} else {
		t.Skipf(format, args...)
	}
}
