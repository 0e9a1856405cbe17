package errcode

// Errors in the project file.
var (
	NotAProject = define(7001, "not_a_project",
		"The file is not a Stevedore project.",
		"Choose a `.stv` file.")
	NewerFormat = define(7002, "newer_format",
		"A newer Stevedore saved the file.",
		"Upgrade Stevedore.")
	ProjectFailed = define(7003, "project_unwritable",
		"The project file cannot be read or written.",
		"Check its folder, your permissions and the free space.")
	RunNotFound = define(7004, "run_not_found",
		"The project has no run with that number.",
		"List them with `stevedore runs`.")
	TaskNotFound = define(7005, "task_not_found",
		"The project has no open task with that number.",
		"List them with `stevedore tasks`.")
	SaveIncomplete = define(7180, "save_incomplete",
		"The change is in the project's `-wal` file only, because another program is reading the project.",
		"Close that program and save again, or copy the project with `stevedore backup`.")
)
