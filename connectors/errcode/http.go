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
