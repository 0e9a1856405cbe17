package errcode

// Faults of Redshift and S3.
var (
	StoreRefused   = define(3100, "store_refused", "S3 refused the keys or the request.", "Check the connection's keys and region, and the permission that the message names.")
	CopyFailed     = define(4100, "copy_failed", "Redshift gave up a COPY because of its data.", "Read the error data; mend the rows, or raise MAXERROR.")
	CopyErrorData  = define(4101, "copy_has_error_data", "A COPY left out some rows, so nothing was committed.", "Mend the rows, or turn on `commit_with_errors`.")
	ErrorsUnlisted = define(4102, "load_errors_unlisted", "Redshift's system views do not show the rows that a COPY refused.", "Raise the connection's `error_wait`, or look in SYS_LOAD_ERROR_DETAIL.")
)
