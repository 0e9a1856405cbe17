package errcode

// Faults of Oracle and of the parallel loads.
var (
	OracleClientMissing = define(3140, "oracle_client_missing", "Oracle Instant Client cannot be loaded.",
		"Install its Basic package, and put its folder on the library path or in the connection's `lib_dir`.")
	Deadlock = define(4140, "deadlock", "The database undid a transaction that clashed with another.",
		"Run again when nothing else writes the same rows.")
	TruncateFailed = define(4142, "truncate_failed", "Pre-load truncation of the target table failed: the table is missing, or access to it failed.",
		"Check the credentials and the table, and retry.")
	ColumnsUnknown = define(4143, "columns_unknown", "Unable to determine target table column names: reading the metadata failed.",
		"Check the column names, and retry.")
	OutOfSpace = define(4144, "out_of_space", "The tablespace, or the user's quota in it, is full.",
		"Add space or raise the quota.")
)
