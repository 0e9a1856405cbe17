package runreport

import (
	"errors"

	"stevedore/components"
)

// Problem is something wrong with a script.
type Problem struct {
	Warning  bool   `json:"warning"` // the script can run all the same
	Node     string `json:"node,omitempty"`
	Property string `json:"property,omitempty"`
	Item     int    `json:"item,omitempty"` // of a list property, from 1
	Message  string `json:"message"`
	Err      error  `json:"-"` // the cause; it may hold an *expr.Error with a position
}

// NewProblem makes a problem of an error. A components.PropertyError gives it its property.
func NewProblem(node string, err error) Problem {
	problem := Problem{Node: node, Message: err.Error(), Err: err}
	if ofProperty, ok := errors.AsType[*components.PropertyError](err); ok {
		problem.Property = ofProperty.Property
		problem.Item = ofProperty.Item
		problem.Message = ofProperty.Err.Error()
	}
	return problem
}

func (p Problem) String() string {
	text := p.Message
	if p.Property != "" {
		text = (&components.PropertyError{Property: p.Property, Item: p.Item, Err: errors.New(text)}).Error()
	}
	if p.Node != "" {
		text = p.Node + ": " + text
	}
	return text
}
