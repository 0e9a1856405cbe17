package errcode

// Errors in one row. These are the codes of error data.
var (
	InvalidInteger = define(5001, "invalid_integer",
		"The value is not a whole number.",
		"Correct the value, or change the column's type.")
	InvalidNumber = define(5002, "invalid_number",
		"The value is not a number.",
		"Correct the value, or set `decimal_mark`.")
	InvalidBoolean = define(5003, "invalid_boolean",
		"The value is neither true nor false.",
		"Correct the value.")
	InvalidDate = define(5004, "invalid_date",
		"The value is not a real date.",
		"Correct the value, or set `date_order`.")
	InvalidTime = define(5005, "invalid_time",
		"The value is not a real time of day.",
		"Correct the value.")
	InvalidBinary = define(5006, "invalid_binary",
		`The value is not binary data written as \x and hex digits.`,
		"Correct the value.")
	InvalidJSON = define(5007, "invalid_json",
		"The value is not JSON.",
		"Correct the value.")
	InvalidEncoding = define(5008, "invalid_encoding",
		"The bytes are not text in the file's encoding.",
		"Set `encoding`.")
	InvalidValue = define(5009, "invalid_value",
		"The target cannot hold the value.",
		"Correct the value.")
	AmbiguousValue = define(5010, "ambiguous_value",
		"The value can be read in two ways.",
		"Set the option that the reason names.")
	OutOfRange = define(5011, "out_of_range",
		"The value is too large or too small for the column.",
		"Widen the column.")
	TooLong = define(5012, "too_long",
		"The text is longer than the column allows.",
		"Widen the column, or cut the text in a Mapper.")
	WouldRound = define(5013, "would_round",
		"Storing the value would drop some of its digits.",
		"Widen the column, or round in a Mapper.")
	TimeZoneMismatch = define(5014, "time_zone_mismatch",
		"A wall-clock time met a column of instants, or the reverse.",
		"Change the column's type, or set `time_zone`.")
	NullNotAllowed = define(5015, "null_not_allowed",
		"The column is NOT NULL and the value is missing.",
		"Supply a value, or use COALESCE in a Mapper.")
	FieldCount = define(5016, "wrong_field_count",
		"The row has more or fewer fields than the header.",
		"Quote values that hold the delimiter.")
	StrayQuote = define(5017, "stray_quote",
		"A quoted value is not closed properly.",
		"Close the quote, and double any quote inside a value.")
	DuplicateKey = define(5018, "duplicate_key",
		"Another row has the same key.",
		"Remove the duplicate.")
	CheckViolation = define(5019, "check_violation",
		"The row breaks a CHECK constraint.",
		"Correct the row.")
	ForeignKey = define(5020, "foreign_key_violation",
		"The row refers to a row that does not exist.",
		"Load the parent row first.")
	ServerRefused = define(5021, "server_refused",
		"The database refused the row for another reason, such as a trigger.",
		"Read the server's reason.")
	ExpressionFailed = define(5022, "expression_failed",
		"An expression could not be worked out for the row.",
		"Guard it with CASE or NULLIF.")
	RuleFailed = define(5023, "rule_failed",
		"The row breaks a Validate rule.",
		"Correct the row.")
	LookupMissing = define(5024, "lookup_missing",
		"The reference has no row with this key.",
		"Add it to the reference.")
	LookupAmbiguous = define(5025, "lookup_ambiguous",
		"The reference has several rows with this key.",
		"Deduplicate the reference, or choose the first match.")
	JoinMultiplies = define(5026, "join_multiplies",
		"The row has more matches than the join was told to expect, or shares one with another row.",
		"Deduplicate the input that repeats the key, or change the join's expect.")
	UnlistedName = define(5027, "unlisted_name",
		"The row's value is not among the names that Pivot makes columns of.",
		"Add it to names, or filter the row out.")
	NoSuchRow = define(5028, "no_such_row",
		"The table has no row with this key to update or delete.",
		"Correct the key, or set on_missing to filter.")
	UnreadableCell = define(5160, "unreadable_cell",
		"The cell holds no value: an error such as #N/A, a formula with no stored result, or a date that does not exist.",
		"Correct the cell.")
	InvalidRecord = define(5161, "invalid_record",
		"The record is not a JSON object that fits the columns.",
		"Correct the record.")
	NotData = define(5162, "not_data",
		"The line looks like a note below the table.",
		"Set `skip_footer` or `extra_rows`.")
	Superseded = define(5170, "superseded",
		"A newer row with this key has been loaded since the row was rejected.",
		"Dismiss it, or load it as new input.")
)
