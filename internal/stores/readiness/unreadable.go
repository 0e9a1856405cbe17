package readiness

import (
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// UnreadableError is the failure of a Read file that has set aside every one of its files.
type UnreadableError struct {
	Fault error // of the first
}

func (e *UnreadableError) Error() string { return "no file can be read: " + e.Fault.Error() }
func (e *UnreadableError) Unwrap() error { return e.Fault }

// RejectFile makes one reject of a whole file.
func RejectFile(node components.Node, file string, fault error) error {
	reason := errcode.FileSetAside.Errorf("the whole file is set aside: %s", fault.Error())
	node.Log(slog.LevelWarn, reason.Error())
	return node.Reject(record.Reject{File: file}, reason)
}
