package errcode

import "errors"

// Answer is one way to settle the doubt that stopped a run. The window offers it as a button.
type Answer struct {
	Label string `json:"label"`
	// Properties holds those to set on the node, as a user would type them.
	Properties map[string]string `json:"properties"`
	// If Source is set, they go among the options of one of its data schemas instead.
	Source string `json:"source,omitempty"`
	Schema string `json:"schema,omitempty"`
	// If Item is set, they go into that item, from 1, of the node's property List.
	List string `json:"list,omitempty"`
	Item int    `json:"item,omitempty"`
}

// PropertyAnswer returns the answer that sets one property.
func PropertyAnswer(label, property, value string) Answer {
	return Answer{Label: label, Properties: map[string]string{property: value}}
}

// WithAnswers adds the ways to settle an error, whose text must name them too.
func WithAnswers(err error, answers ...Answer) error {
	return &answerable{error: err, answers: answers}
}

// AnswersOf returns the answers in err's chain, if it has any.
func AnswersOf(err error) []Answer {
	if e, ok := errors.AsType[*answerable](err); ok {
		return e.answers
	}
	return nil
}

type answerable struct {
	error
	answers []Answer
}

func (e *answerable) Unwrap() error { return e.error }
