package errcode

// Faults that come of keeping secrets.
var (
	SecretNotKept = define(1060, "secret_not_kept", "A run needs a secret again, and the project never holds one.",
		"Give it with `--var`, resume with `--latest`, or start a new run.")
	CleartextPassword = define(3060, "cleartext_password", "A password would go to another machine in clear text, so it was not sent.",
		"Turn TLS on in the server. On a network that you trust, turn TLS off by name in the connection.")
)
