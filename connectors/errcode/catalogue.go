package errcode

// Scripts rely on these numbers and names: add entries, never change one.

// Faults in the script itself.
var (
	InvalidScript     = define(1001, "invalid_script", "The script cannot run as it is written.", "Mend the problems that `stevedore validate` lists.")
	InvalidProperty   = define(1002, "invalid_property", "A property is missing or holds a value that it cannot take.", "Correct the property that the message names.")
	InvalidExpression = define(1003, "invalid_expression", "An expression has a syntax or type error.", "Correct it at the position given.")
	InvalidVariable   = define(1004, "invalid_variable", "A variable is unknown, has no value, or has a value of the wrong type.", "Declare it, or set it with `--var NAME=VALUE`.")
	ScriptNotFound    = define(1005, "script_not_found", "No file or project script has that name.", "Check the name, or pass `--project`.")
	NestingTooDeep    = define(1006, "nesting_too_deep", "Scripts call one another more deeply than allowed.", "End the recursion with an If, or raise `max_depth`.")
	UnknownColumn     = define(1007, "unknown_column", "A property names a column that its input does not have.", "Choose one of the columns that the message lists.")
	IncompatibleTypes = define(1008, "incompatible_types", "Two columns meet whose types can never be converted.", "Convert one of them in a Mapper.")
	WrongUsage        = define(1009, "wrong_usage", "A command's arguments or flags are wrong.", "Read the command's `--help`.")
	ProjectNeeded     = define(1010, "project_needed", "A task or a watermark needs a project to be saved in.", "Pass `--project FILE.stv`.")
	UnknownSource     = define(1011, "unknown_source", "No data source, or no schema of it, has that name.", "Add it to the project's data sources.")
)

// Faults in files.
var (
	FileNotFound   = define(2001, "file_not_found", "The file does not exist.", "Check the path. A relative one starts from the script's or project's folder.")
	FileUnreadable = define(2002, "file_unreadable", "The file cannot be read.", "Check that it is a file and that you may read it.")
	FileUnwritable = define(2003, "file_unwritable", "The file cannot be written.", "Check the folder, your permissions and the free space.")
	FileLayout     = define(2004, "file_layout", "The file's layout is unclear or past a limit.", "Set the read option that the message names.")
	FileChanged    = define(2005, "file_changed", "The file was overwritten while it was being loaded.", "Run the load again once the file is complete.")
)

// Faults in reaching a server.
var (
	UnknownConnection = define(3001, "unknown_connection", "No connection has that name.", "Add it to the project, or pass `--connection NAME=URL`.")
	InvalidURL        = define(3002, "invalid_url", "The connection's URL cannot be understood.", "Use one of the forms that the message lists.")
	Unreachable       = define(3003, "server_unreachable", "The server does not answer.", "Check the host and port, and that the server is running.")
	LoginFailed       = define(3004, "login_failed", "The server refused the user, password or database.", "Check the connection's settings.")
	ConnectionLost    = define(3005, "connection_lost", "The connection broke in mid-run, so the server rolled back.", "Run again.")
	PasswordNeeded    = define(3006, "password_needed", "The connection's password is not stored.", "Use `${env:NAME}` as the password, or save it in the keyring.")
)

// Faults that a database reports.
var (
	TableNotFound    = define(4001, "table_not_found", "The table does not exist.", "Check its name and schema, or turn on `create`.")
	ColumnMismatch   = define(4002, "column_mismatch", "The input's columns do not match the table's.", "Rename or drop columns in a Mapper, or alter the table.")
	SQLFailed        = define(4003, "sql_failed", "The database refused a statement.", "Read the server's reason in the message.")
	PermissionDenied = define(4004, "permission_denied", "The user lacks a privilege.", "Grant the privilege that the message names.")
	DatabaseLocked   = define(4005, "database_locked", "Another program holds a lock on the database.", "Close that program, or run later.")
	CommitFailed     = define(4006, "commit_failed", "The database refused the commit, so nothing was kept.", "Read the server's reason; a deferred constraint is the usual cause.")
	CommitUnknown    = define(4007, "commit_unknown", "The reply to COMMIT was lost, so the rows may or may not be there.", "Look in the table before you run again.")
	InvalidName      = define(4008, "invalid_name", "The database cannot hold a name, or would make two names equal.", "Rename the column or table.")
)

// Faults in one row. These are the codes of error data.
var (
	InvalidInteger   = define(5001, "invalid_integer", "The value is not a whole number.", "Correct the value, or change the column's type.")
	InvalidNumber    = define(5002, "invalid_number", "The value is not a number.", "Correct the value, or set `decimal_mark`.")
	InvalidBoolean   = define(5003, "invalid_boolean", "The value is neither true nor false.", "Correct the value.")
	InvalidDate      = define(5004, "invalid_date", "The value is not a real date.", "Correct the value, or set `date_order`.")
	InvalidTime      = define(5005, "invalid_time", "The value is not a real time of day.", "Correct the value.")
	InvalidBinary    = define(5006, "invalid_binary", `The value is not binary data written as \x and hex digits.`, "Correct the value.")
	InvalidJSON      = define(5007, "invalid_json", "The value is not JSON.", "Correct the value.")
	InvalidEncoding  = define(5008, "invalid_encoding", "The bytes are not text in the file's encoding.", "Set `encoding`.")
	InvalidValue     = define(5009, "invalid_value", "The target cannot hold the value.", "Correct the value.")
	AmbiguousValue   = define(5010, "ambiguous_value", "The value can be read in two ways.", "Set the option that the reason names.")
	OutOfRange       = define(5011, "out_of_range", "The value is too large or too small for the column.", "Widen the column.")
	TooLong          = define(5012, "too_long", "The text is longer than the column allows.", "Widen the column, or cut the text in a Mapper.")
	WouldRound       = define(5013, "would_round", "Storing the value would drop some of its digits.", "Widen the column, or round in a Mapper.")
	TimeZoneMismatch = define(5014, "time_zone_mismatch", "A wall-clock time met a column of instants, or the reverse.", "Change the column's type, or set `time_zone`.")
	NullNotAllowed   = define(5015, "null_not_allowed", "The column is NOT NULL and the value is missing.", "Supply a value, or use COALESCE in a Mapper.")
	FieldCount       = define(5016, "wrong_field_count", "The row has more or fewer fields than the header.", "Quote values that hold the delimiter.")
	StrayQuote       = define(5017, "stray_quote", "A quoted value is not closed properly.", "Close the quote, and double any quote inside a value.")
	DuplicateKey     = define(5018, "duplicate_key", "Another row has the same key.", "Remove the duplicate.")
	CheckViolation   = define(5019, "check_violation", "The row breaks a CHECK constraint.", "Correct the row.")
	ForeignKey       = define(5020, "foreign_key_violation", "The row refers to a row that does not exist.", "Load the parent row first.")
	ServerRefused    = define(5021, "server_refused", "The database refused the row for another reason, such as a trigger.", "Read the server's reason.")
	ExpressionFailed = define(5022, "expression_failed", "An expression could not be worked out for the row.", "Guard it with CASE or NULLIF.")
	RuleFailed       = define(5023, "rule_failed", "The row breaks a Validate rule.", "Correct the row.")
	LookupMissing    = define(5024, "lookup_missing", "The reference has no row with this key.", "Add it to the reference.")
	LookupAmbiguous  = define(5025, "lookup_ambiguous", "The reference has several rows with this key.", "Deduplicate the reference, or choose the first match.")
)

// Faults of a run as a whole.
var (
	TooManyErrors = define(6001, "too_many_errors", "More rows were rejected than `max_errors` allows.", "Mend the rows in the error data, or raise `max_errors`.")
	EmptyInput    = define(6002, "empty_input", "Replace mode had no rows, and would have emptied the table.", "Turn on `allow_empty` if that is intended.")
	MemoryLimit   = define(6003, "memory_limit", "A node with mass data processing off reached the memory budget.", "Turn `mass_data` on, or raise `memory_mb`.")
	SpillFailed   = define(6004, "spill_failed", "Rows could not be kept in the temporary folder.", "Free some space, or point TMPDIR elsewhere.")
	Cancelled     = define(6005, "cancelled", "The run was cancelled, and its open work rolled back.", "Run again.")
	FailReached   = define(6006, "fail_reached", "The script reached a Fail node.", "Read the node's message.")
	Unbalanced    = define(6007, "rows_unaccounted", "Rows went in that were neither loaded, filtered nor rejected.", "Look for a trigger or rule that drops rows.")
	PartialCommit = define(6008, "partial_commit", "One connection or file committed and another did not.", "Look at each target before you run again.")
	Unexpected    = define(6009, "unexpected_error", "An error with no entry of its own.", "Read the message and its trace.")
	Waiting       = define(6010, "waiting", "More rows were rejected than allowed, and the run waits for a decision.", "Answer it under Tasks, or with `stevedore resolve`.")
	Aborted       = define(6011, "aborted", "A person answered the run's task with Abort.", "Mend the input, and run again.")
	Busy          = define(6012, "activity_busy", "Another run has the same staging activity or watermark.", "Let that run end, or answer its task.")
	NotResumable  = define(6013, "not_resumable", "The run cannot go on from where it ended.", "Start a new run.")
	NotReplayable = define(6014, "not_replayable", "Sending only the rejects again would give a wrong result.", "Correct the input, and run again.")
	Unverified    = define(6015, "verification_failed", "The table does not hold what was sent to it.", "Look for a trigger that changes values, or another writer.")
)

// Faults in the project file.
var (
	NotAProject   = define(7001, "not_a_project", "The file is not a Stevedore project.", "Choose a `.stv` file.")
	NewerFormat   = define(7002, "newer_format", "A newer Stevedore saved the file.", "Upgrade Stevedore.")
	ProjectFailed = define(7003, "project_unwritable", "The project file cannot be read or written.", "Check its folder, your permissions and the free space.")
	RunNotFound   = define(7004, "run_not_found", "The project has no run with that number.", "List them with `stevedore runs`.")
	TaskNotFound  = define(7005, "task_not_found", "The project has no open task with that number.", "List them with `stevedore tasks`.")
)

// ErrCannotRead is the fault of a connection whose sessions are not Readers.
var ErrCannotRead = InvalidProperty.Errorf("this kind of connection cannot be read from")
