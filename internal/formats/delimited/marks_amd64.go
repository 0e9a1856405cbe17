package delimited

// findMarks uses SSE2, which every amd64 processor has.
//
//go:noescape
func findMarks(text *[window]byte, bytes *sought, found *marks)
