package runreport

import (
	"errors"
	"strconv"

	"stevedore/connectors/errcode"
)

// ErrCancelled is the error of a run that was cancelled.
var ErrCancelled = errcode.Cancelled.Errorf("the run was cancelled, and its open work rolled back")

// Failure is an error with its kind.
type Failure struct {
	Node     string `json:"node,omitempty"`
	Category string `json:"category"`
	Code     string `json:"code"`
	Type     string `json:"type"`
	Message  string `json:"message"`
	// Answers are settings of the Node, each of which would settle the question that stopped the run.
	Answers []errcode.Answer `json:"answers,omitempty"`
	// Invalid says that the script or its variables are at fault, and that no stage had succeeded.
	Invalid bool `json:"-"`
}

// NewFailure describes an error, whose text must already be free of secrets.
func NewFailure(err error) *Failure {
	kind := errcode.Of(err)
	return &Failure{Category: kind.Category, Code: kind.Code, Type: kind.Name, Message: err.Error(), Answers: errcode.AnswersOf(err)}
}

// NodeName is how a message names a node, by its id or its path. The window knows this form, and shows the card's name for it.
func NodeName(path string) string { return "node " + strconv.Quote(path) }

// NodeRef names a node among all that a run can reach.
type NodeRef struct {
	Prefix string // the ids of the nodes that called its script, each followed by a slash
	ID     string
}

// Path is the name that the log and the error data show, such as "each_table/load".
func (r NodeRef) Path() string { return r.Prefix + r.ID }

// WrapError returns a NodeError, unless err is nil or already names a node of the same script.
func (r NodeRef) WrapError(err error) error {
	if err == nil {
		return nil
	}
	if nodeErr, ok := errors.AsType[*NodeError](err); ok && nodeErr.Node.Prefix == r.Prefix {
		return err
	}
	return &NodeError{Node: r, Err: err}
}

// NodeError is an error with the node in which it arose.
type NodeError struct {
	Node NodeRef
	Err  error
}

func (e *NodeError) Error() string { return e.Node.ID + ": " + e.Err.Error() }
func (e *NodeError) Unwrap() error { return e.Err }

// Err returns the error that a Failure describes, with its kind.
func (f *Failure) Err() error {
	kind := errcode.Unexpected
	for _, known := range errcode.All() {
		if known.Code == f.Code {
			kind = known
		}
	}
	return errcode.WithAnswers(kind.Errorf("%s", f.Message), f.Answers...)
}
