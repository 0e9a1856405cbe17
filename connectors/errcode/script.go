package errcode

// Errors in the script itself, or in the way it was started.
var (
	InvalidScript = define(1001, "invalid_script",
		"The script cannot run as it is written.",
		"Mend the problems that `stevedore validate` lists.")
	InvalidProperty = define(1002, "invalid_property",
		"A property is missing or holds a value that it cannot take.",
		"Correct the property that the message names.")
	InvalidExpression = define(1003, "invalid_expression",
		"An expression has a syntax or type error.",
		"Correct it at the position given.")
	InvalidVariable = define(1004, "invalid_variable",
		"A variable is unknown, has no value, or has a value of the wrong type.",
		"Declare it, or set it with `--var NAME=VALUE`.")
	ScriptNotFound = define(1005, "script_not_found",
		"No file or project script has that name.",
		"Check the name, or pass `--project`.")
	NestingTooDeep = define(1006, "nesting_too_deep",
		"Scripts call one another more deeply than allowed.",
		"End the recursion with an If, or raise `max_depth`.")
	UnknownColumn = define(1007, "unknown_column",
		"A property names a column that its input does not have.",
		"Choose one of the columns that the message lists.")
	IncompatibleTypes = define(1008, "incompatible_types",
		"Two columns meet whose types can never be converted.",
		"Convert one of them in a Mapper.")
	WrongUsage = define(1009, "wrong_usage",
		"A command's arguments or flags are wrong.",
		"Read the command's `--help`.")
	ProjectNeeded = define(1010, "project_needed",
		"A task or a watermark needs a project to be saved in.",
		"Pass `--project FILE.stv`.")
	UnknownSource = define(1011, "unknown_source",
		"No data source, or no schema of it, has that name.",
		"Add it to the project's data sources.")
	MergeConflict = define(1012, "merge_conflict",
		"A file has git's conflict markers, or the project and its folder have each changed the same thing.",
		"Resolve the conflict in the file that the message names, or choose a side as it says.")
	InvalidTest = define(1013, "invalid_test",
		"A test cannot run as it is written.",
		"Correct the key or the file that the message names.")
	SecretNotKept = define(1060, "secret_not_kept",
		"A run needs a secret again, and the project never holds one.",
		"Give it with `--var`, resume with `--latest`, or start a new run.")
	OutputConflict = define(1180, "output_conflict",
		"An output would replace the project, a database, an input or another output, or would be read back as an input.",
		"Give the output another path, or narrow the input's wildcard.")
)

// ErrCannotRead is the error for a connection whose sessions are not Readers.
var ErrCannotRead = InvalidProperty.Errorf("this kind of connection cannot be read from")
