package errcode

// Errors in sending a mail.
var (
	MailTLSFailed = define(3800, "mail_tls_failed",
		"The mail server offers no TLS, or its certificate cannot be trusted.",
		"Name its CA certificate in `ca_file`. On a network that you trust, set `tls=disable`.")
	MessageRefused = define(3801, "message_refused",
		"The mail server refused the mail, its sender or a recipient.",
		"Read the server's reply in the message.")
	MessageTooLarge = define(3802, "message_too_large",
		"The mail is larger than its server takes.",
		"Shorten the message.")
	MessageUnconfirmed = define(3803, "message_unconfirmed",
		"The mail was sent, and the reply was lost. It is not sent again.",
		"See whether it has arrived, before you resume the run.")
)

// Errors in running a program.
var (
	CommandNotStarted = define(6800, "command_not_started",
		"The program or its working folder is missing, or the program may not be run.",
		"Correct `program` or `directory`.")
	CommandFailed = define(6801, "command_failed",
		"The program ended with an exit code that is not accepted, or by a signal.",
		"Read its error output. If the code is no failure, add it to `exit_codes`.")
	CommandTimedOut = define(6802, "command_timed_out",
		"The program passed its time limit, and was ended.",
		"Raise `timeout`, or find what it waits for.")
)
