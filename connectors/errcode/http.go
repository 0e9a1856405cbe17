package errcode

// Errors of web APIs and webhooks.
var (
	RequestRefused = define(3700, "request_refused",
		"The web server refused the request, or sent it where it cannot be followed.",
		"Check the connection's URL, and the path and parameters. The message quotes the server's answer.")
	RequestFailed = define(3701, "request_failed",
		"The web server was busy, failed or could not be reached, on every try.",
		"Run again later. For a slow or busy server, raise the connection's `retries`, `max_wait` or `timeout`.")
)

// Errors in what a web API gives.
var (
	UnexpectedReply = define(3702, "unexpected_reply",
		"The reply reports an error, is cut short, or does not have the records where they are expected.",
		"Read the message, which quotes the reply. Set `records` or `format` if the reply is right.")
	PagingInDoubt = define(3703, "paging_in_doubt",
		"The pages that were read may not hold each record once.",
		"Set the property that the message names, such as `pages`.")
	NoRecordFound = define(5700, "no_record_found",
		"The API has no record for the row.",
		"Correct the row and replay it, or set `no_match`.")
)
