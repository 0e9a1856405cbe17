// Package errcode is the one catalogue of things that can go wrong. Reject codes, the error variables and the manual's
// list of messages all come from it. Users' scripts rely on its numbers and names: add entries, and never change one.
//
// An error gets its [Kind] from [Kind.Errorf], and keeps it through any wrapping with %w:
//
//	return errcode.ConnectionLost.Errorf("the connection was lost, so the server rolled back: %w", err)
//
// # What a connector must return
//
// The engine acts on these kinds, so a wrong one can load rows twice.
//
//	When                                              Kind            The engine
//	The reply to COMMIT is lost                       CommitUnknown   Reports the rows as in doubt, and never retries
//	The server refuses COMMIT, and has rolled back    CommitFailed    Reports the rows as rolled back
//	A deadlock or serialization failure, even at      Deadlock        Runs the stage again
//	COMMIT
//	The connection breaks at any time but in COMMIT   ConnectionLost  Runs the stage again
//	Open gets no answer, or the server is starting    Unreachable     Tries again
//	The context is cancelled                          ctx.Err()       Reports the run as cancelled
//
// If you cannot be sure that a commit failed, return CommitUnknown.
//
// These end the run with no retry, and give the user the right remedy:
//
//	Open         InvalidURL, LoginFailed, CleartextPassword
//	A statement  TableNotFound, PermissionDenied, DatabaseLocked, OutOfSpace, and SQLFailed for any other refusal
//	A Store      FileNotFound, FileChanged, and StoreRefused for any other refusal
//
// An error with no kind counts as Unexpected, and is not retried. No error may quote a password.
//
// # Refused rows
//
// A row that the server refuses is no error of Loader.Load. Pass it to the refuse function as a connectors.Refusal, and go
// on. Its Err, like that of a connectors.Check, has a kind from STV-5001 up, whose name becomes the reject's code:
// DuplicateKey, ForeignKey, CheckViolation, NullNotAllowed, TooLong, OutOfRange, WouldRound or InvalidValue, and
// ServerRefused for any other reason. The text of a Check's error follows the value, as in "is outside the range of int2".
package errcode
