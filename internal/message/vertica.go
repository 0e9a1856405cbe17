package message

// Faults that only Vertica has.
var (
	ServerTooOld = define(3120, "server_too_old", "The server is older than Vertica 5, or is not Vertica.", "Connect to Vertica 5 or later.")
)
