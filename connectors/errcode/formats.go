package errcode

// Faults in the cells and records of files.
var (
	UnreadableCell = define(5160, "unreadable_cell", "The cell holds no value: an error such as #N/A, a formula with no stored result, or a date that does not exist.",
		"Correct the cell.")
	InvalidRecord = define(5161, "invalid_record", "The record is not a JSON object that fits the columns.", "Correct the record.")
	NotData       = define(5162, "not_data", "The line looks like a note below the table.", "Set `skip_footer` or `extra_rows`.")
)
