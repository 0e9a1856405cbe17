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
	FileChanged = define(2005, "file_changed",
		"The file was overwritten while it was being loaded.",
		"Run the load again once the file is complete.")
)
