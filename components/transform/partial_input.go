package transform

import (
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// A row that is missing from one input can make wrong rows of the other's: they seem to have no match, or take an older one.
// Those would load as good rows.

var allowPartialInputProperty = components.Property{
	Name: "allow_partial_input", Label: "Go on if a match may be missing", Group: "Advanced", Kind: components.Boolean,
	Default: "false", Variables: true,
	Help: "Otherwise the stage fails if a row could get a wrong result because its match was rejected, or read by an earlier run.",
}

type partialInput struct {
	AllowPartialInput bool `json:"allow_partial_input"`
}

// checkNoneRejected comes after an input has been read.
func (r partialInput) checkNoneRejected(node components.Node, port, effect string) error {
	rejected := node.Input(port).(builtinapi.Inlet).RejectedBefore()
	if rejected == 0 || r.AllowPartialInput || node.Designing() {
		return nil
	}

	err := errcode.PartialInput.Errorf("rows that were rejected on the way to its %s input: %d, so %s. "+
		"Correct them, or turn on allow_partial_input", port, rejected, effect)
	if node.Rehearsing() {
		builtinapi.Of(node).FailAtEnd(err)
		return nil
	}
	return withPartialAnswer(err)
}

func withPartialAnswer(err error) error {
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Go on without those rows", "allow_partial_input", "true"))
}

// checkWatermarks allows a watermark only on an input that the other's rows do not need whole.
func (j *join) checkWatermarks(node components.Node) error {
	isNew := func(port string) bool { return node.Input(port).(builtinapi.Inlet).HasOnlyNewRows() }
	var port string
	switch {
	case j.AllowPartialInput:
		return nil
	case isNew(rightPort) && (isNew(leftPort) || j.keepsUnmatchedLeft()):
		port = rightPort
	case isNew(leftPort) && j.keepsUnmatchedRight():
		port = leftPort
	default:
		return nil
	}

	return withPartialAnswer(errcode.PartialInput.Errorf("its %s input has only new rows, by a watermark, so a row would miss the matches "+
		"that earlier runs have read. Read that input whole, or turn on allow_partial_input", port))
}
