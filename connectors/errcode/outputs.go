package errcode

// Faults of outputs, and of saving.
var (
	OutputConflict = define(1180, "output_conflict", "An output would replace the project, a database, an input or another output, or would be read back as an input.",
		"Give the output another path, or narrow the input's wildcard.")
	SaveIncomplete = define(7180, "save_incomplete", "The change is in the project's `-wal` file only, because another program is reading the project.",
		"Close that program and save again, or copy the project with `stevedore backup`.")
)
