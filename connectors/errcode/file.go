package errcode

// Errors in files.
var (
	FileNotFound = define(2001, "file_not_found",
		"The file does not exist.",
		"Check the path. A relative one starts from the script's or project's folder.")
	FileUnreadable = define(2002, "file_unreadable",
		"The file cannot be read.",
		"Check that it is a file and that you may read it.")
	FileUnwritable = define(2003, "file_unwritable",
		"The file cannot be written.",
		"Check the folder, your permissions and the free space.")
	FileLayout = define(2004, "file_layout",
		"The file's layout is unclear or past a limit.",
		"Set the read option that the message names.")
	FileSetAside = define(2006, "file_set_aside",
		"A whole file was left out, because it is damaged, of another kind, or has other columns.",
		"Correct the file or have it sent again, and run the load again.")
	FileExists = define(2030, "file_exists",
		"A copy or a move would take the place of another file.",
		"Choose another folder or name, or set `when_exists`.")
	FileNeverCame = define(2031, "file_never_came",
		"No file came in the time that Wait for files allows.",
		"Ask the sender, or allow more time.")
	FileLoadedInPart = define(2032, "file_loaded_in_part",
		"An earlier run loaded the file, and ended before it had done all that comes between the load and the archive.",
		"Resume that run, or set Read file's `after_failure` for one run.")
	FileChanged = define(2005, "file_changed",
		"The file was overwritten while it was being loaded.",
		"Run the load again once the file is complete.")
)
