//go:build !amd64

package delimited

func findMarks(text *[window]byte, bytes *sought, found *marks) { findMarksByWords(text, bytes, found) }
