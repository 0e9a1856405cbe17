package errcode

// Faults that only Vertica has.
var (
	ServerTooOld = define(3120, "server_too_old", "The server is older than Vertica 5, or is not Vertica.", "Connect to Vertica 5 or later.")
	WouldCommit  = define(4120, "would_commit", "A statement would commit a load's rows before their stage ends.", "Move it to an SQL node that runs after the load.")
)
