package errcode

// Errors in reaching a server or a store.
var (
	UnknownConnection = define(3001, "unknown_connection",
		"No connection has that name.",
		"Add it to the project, or pass `--connection NAME=URL`.")
	InvalidURL = define(3002, "invalid_url",
		"The connection's URL cannot be understood.",
		"Use one of the forms that the message lists.")
	Unreachable = define(3003, "server_unreachable",
		"The server does not answer.",
		"Check the host and port, and that the server is running.")
	LoginFailed = define(3004, "login_failed",
		"The server refused the user, password or database.",
		"Check the connection's settings.")
	ConnectionLost = define(3005, "connection_lost",
		"The connection broke in mid-run, so the server rolled back.",
		"Run again.")
	PasswordNeeded = define(3006, "password_needed",
		"The connection's password is not stored.",
		"Use `${env:NAME}` as the password, or save it in the keyring.")
	CleartextPassword = define(3060, "cleartext_password",
		"A password would go to another machine in clear text, so it was not sent.",
		"Turn TLS on in the server. On a network that you trust, turn TLS off by name in the connection.")
	UnknownHostKey = define(3070, "unknown_host_key",
		"The SSH server's key is not known, so it may be another machine.",
		"Check the fingerprint with the server's owner. Then test the connection in the window, or give it as the option `host_key`.")
	ChangedHostKey = define(3071, "changed_host_key",
		"The SSH server has another key than before, so it may be another machine.",
		"Ask the server's owner. If the key was replaced, remove the old one with `ssh-keygen -R`, or correct `host_key`.")
	StoreRefused = define(3100, "store_refused",
		"S3 refused the keys or the request.",
		"Check the connection's keys and region, and the permission that the message names.")
	ServerTooOld = define(3120, "server_too_old",
		"The server is older than Vertica 5, or is not Vertica.",
		"Connect to Vertica 5 or later.")
	OracleClientMissing = define(3140, "oracle_client_missing",
		"Oracle Instant Client cannot be loaded.",
		"Install its Basic package, and put its folder on the library path or in the connection's `lib_dir`.")
)
