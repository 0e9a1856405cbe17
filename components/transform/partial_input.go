package transform

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// A row that is missing from an input can make other rows wrong: they seem to have no match, or take another row's value.
// Those would load as good rows.

var allowPartialInputProperty = components.Property{
	Name: "allow_partial_input", Label: "Go on with a partial input", Group: "Advanced", Kind: components.Boolean,
	Default: "false", Variables: true,
	Help: "Otherwise the stage fails where a result could be wrong because rows were rejected, or read by an earlier run.",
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

	err := errcode.PartialInput.Errorf("rows that were rejected on the way to its inlet %s: %d, so %s. "+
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

func hasOnlyNewRows(node components.Node, port string) bool {
	return node.Input(port).(builtinapi.Inlet).HasOnlyNewRows()
}

// checkNoWatermark is for an input that must be whole.
func (r partialInput) checkNoWatermark(node components.Node, port string) error {
	if r.AllowPartialInput || !hasOnlyNewRows(node, port) {
		return nil
	}
	return withPartialAnswer(errcode.PartialInput.Errorf("its inlet %s gets only new rows, by a watermark, so its results would miss "+
		"those that earlier runs have read. Read that input whole, or turn on allow_partial_input", port))
}

// checkWatermarks allows a watermark only on an input that the other's rows do not need whole.
func (j *join) checkWatermarks(node components.Node) error {
	if j.keepsUnmatchedLeft() || !node.Drops(leftUnmatchedPort) || hasOnlyNewRows(node, leftPort) {
		if err := j.checkNoWatermark(node, rightPort); err != nil {
			return err
		}
	}
	if j.keepsUnmatchedRight() || !node.Drops(rightUnmatchedPort) {
		return j.checkNoWatermark(node, leftPort)
	}
	return nil
}

// NeedsEarlierRows is false if the totals are only such as the latest value, which the new rows alone can tell.
func (a *aggregator) NeedsEarlierRows() bool {
	isLatest := func(item aggregateItem) bool { return item.Function == "last" || item.Function == "max" }
	return !a.AllowPartialInput && slices.ContainsFunc(a.Aggregates, func(item aggregateItem) bool { return !isLatest(item) })
}

func (p *pivot) NeedsEarlierRows() bool { return !p.AllowPartialInput }
