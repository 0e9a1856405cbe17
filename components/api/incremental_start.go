package api

import (
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

// This file is about the user's own value for the watermark's parameter. Only a first run sends it, so an earlier one would do nothing.

// keepStart gives the next mark the start of the present ones, unless the user now asks for older records.
func (in *incremental) keepStart() error {
	next := &in.scan.Next.Progress
	latest := ""
	for _, c := range in.cursors {
		start := c.Mark.Progress.Start
		switch {
		case c.Mark.Value == nil, c.Mark.Progress.ConditionDigest == "": // it is new, or was set by hand
			start = next.Start
		case !in.startsEarlier(next.Start, start):
		case in.options.OnChange == watermark.SameMark:
			start = next.Start
		default:
			return in.errEarlierStart(start)
		}

		if in.startsEarlier(latest, start) {
			latest = start
		}
	}

	next.Start = latest
	return nil
}

// startsEarlier is also true of two values whose order is not known.
func (in *incremental) startsEarlier(now, old string) bool {
	if now == old || old == "" {
		return false
	}

	nowValue, nowErr := in.parseStart(now)
	oldValue, oldErr := in.parseStart(old)
	if nowErr != nil || oldErr != nil || nowValue.kind.HasDate() != oldValue.kind.HasDate() {
		return true
	}
	return nowValue.compare(oldValue) < 0
}

func (in *incremental) parseStart(text string) (markValue, error) {
	before, after, _ := strings.Cut(in.options.WatermarkText, "{value}")
	text = strings.TrimSuffix(strings.TrimPrefix(text, before), after)
	return parseMarkValue(text, comparedKind(record.Text, text))
}

func (in *incremental) errEarlierStart(old string) error {
	stop := errcode.MarkInDoubt.Errorf("the first run began with %s at %.100q, and the request now begins earlier, "+
		"but only new records are fetched. To get the older ones, start again with `stevedore watermarks reset`; "+
		"to go on without them, set on_change to same_mark", in.options.WatermarkParameter, old)
	return errcode.WithAnswers(stop, errcode.PropertyAnswer("Fetch only new records", "on_change", watermark.SameMark))
}
