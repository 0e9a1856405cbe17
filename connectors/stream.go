package connectors

import "context"

// Streamer is a Session whose loads are named streams, whose rejects the server can log by itself.
type Streamer interface {
	// NewStreamLoader is NewLoader with more options. The Loader is a Finisher.
	NewStreamLoader(ctx context.Context, load Load, stream Stream) (Loader, error)
}

// Stream is the options of such a load.
type Stream struct {
	Name   string // as the server's monitoring shows it; empty is <table>_STDIN
	Direct bool   // straight to disk, on a server that would otherwise gather small loads in memory
	// ServerLogs, if set, leaves the refused rows on the server, which then tells only how many there were.
	ServerLogs *ServerLogs
	// Refused takes the number of rows that were refused with no Refusal for each. If it is nil, such rows fail the load.
	Refused func(rows int64) error
}

// ServerLogs are paths on the server. An empty one is the server's default.
type ServerLogs struct{ Reasons, Rows string }
