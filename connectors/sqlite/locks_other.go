//go:build !linux

package sqlite

// lockHolders finds none, since only Linux lists them.
func lockHolders(string) []process { return nil }
