package api

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/secret"
)

// incremental is a step's watermark. It asks the API for the records from the marks' floor on, and gives those that are new.
type incremental struct {
	options *options
	scan    *watermark.Scan
	cursors []*cursor
	started time.Time

	// These are set once records have been compared.
	records   *recordReader
	basis     *watermark.Fingerprinter // of the next mark
	nextFloor markValue
}

// cursor is a watermark.Cursor while its records are read.
type cursor struct {
	*watermark.Cursor
	floor, value markValue
	basis        *watermark.Fingerprinter
	comparison   *watermark.Comparison // nil if it has no fingerprint to compare with
	// followsLateRow has the rest sent again, since a late record may have overwritten one of them.
	followsLateRow bool
}

// wholeRecord is the one column that a mark's fingerprints cover. The text stays the same whichever types a night's values have.
const wholeRecord = "(record)"

var dateText = regexp.MustCompile(`\d{4}-\d\d-\d\d(?:[T+ ]\d\d(?:(?::|%3A)\d\d){1,2}(?:\.\d+)?)?`)

func openMarks(ctx context.Context, node builtinapi.Node, o *options, origin string, first request) (*incremental, error) {
	condition, err := conditionOf(node, o, first)
	if err != nil {
		return nil, err
	}

	source := watermark.Request{
		Connection: o.Connection, Origin: origin, Table: connectors.TableName{Name: origin}, Column: o.Watermark,
		Selection: watermark.Digest(o.Path, fmt.Sprint(o.Query), o.Body), Condition: condition,
		OnChange: o.OnChange, AfterFailure: o.AfterFailure, TakesChanged: o.TakeChangedRows,
	}
	next := watermark.Mark{Node: node.NodePath(), Table: origin, Column: o.Watermark}
	next.Progress = watermark.Progress{
		Version: rand.Text(), Columns: []string{wholeRecord}, Key: o.Key,
		ConditionDigest: watermark.Digest(dateText.ReplaceAllString(condition, "")),
	}

	if o.WatermarkParameter != "" {
		next.Progress.Start = node.Redact(first.valueOf(o.WatermarkParameter))
	}

	in := &incremental{options: o, started: time.Now()}
	in.scan, err = node.OpenWatermarks(ctx, source, next)
	if err != nil {
		return nil, components.ErrorIn("watermark", err)
	}

	for _, stored := range in.scan.Cursors {
		if err := in.addCursor(node, stored); err != nil {
			return nil, err
		}
	}
	return in, in.keepStart()
}

// conditionOf says which records a request asks for, apart from how new they are. A header may choose the account.
func conditionOf(node builtinapi.Node, o *options, first request) (_ string, err error) {
	if o.WatermarkParameter != "" { // the user's own value for it is only where the first run starts
		first, err = first.with(o.WatermarkParameter, parameter{text: o.WatermarkText})
	}

	condition := first.String()
	for _, header := range o.Headers {
		if value := node.Redact(first.Header.Get(header.Name)); !secret.IsCredentialName(header.Name) {
			condition += fmt.Sprintf(" %s: %s", header.Name, value)
		}
	}
	return node.Redact(condition), err
}

func (in *incremental) addCursor(node components.Node, stored *watermark.Cursor) error {
	c := &cursor{Cursor: stored}
	in.cursors = append(in.cursors, c)
	mark := &stored.Mark
	mark.FillFrom(in.scan.Next)

	if mark.Value == nil {
		node.Log(slog.LevelInfo, "there is no watermark yet, so every record is fetched")
		return nil
	}

	node.Log(slog.LevelInfo, fmt.Sprintf("fetching the records that are new since %s was %s", mark.Column, *mark.Value))
	if err := in.checkSameCondition(mark.Progress); err != nil {
		return err
	}
	return c.readMark()
}

// checkSameCondition stops a request that may give records below the mark which the last one left out. A later date gives none.
func (in *incremental) checkSameCondition(old watermark.Progress) error {
	now := in.scan.Next.Progress
	isSame := old.ConditionDigest == now.ConditionDigest && !hasEarlierDate(now.Condition, old.Condition)
	if isSame || old.ConditionDigest == "" || in.options.OnChange != watermark.Stop {
		return nil
	}

	stop := errcode.MarkInDoubt.Errorf("the mark is of the request %.200q, and this one is %.200q, which may give other old records. "+
		"Set on_change to same_mark to fetch only new ones, or to new_mark to keep a mark for each request", old.Condition, now.Condition)
	return errcode.WithAnswers(stop,
		errcode.PropertyAnswer("Fetch only new records", "on_change", watermark.SameMark),
		errcode.PropertyAnswer("Start from the first record", "on_change", watermark.NewMark))
}

func hasEarlierDate(now, old string) bool {
	dates, oldDates := dateText.FindAllString(now, -1), dateText.FindAllString(old, -1)
	for i := range min(len(dates), len(oldDates)) {
		if dates[i] < oldDates[i] {
			return true
		}
	}
	return false
}

// readMark parses the mark's values. One that was set by hand before any record had a value has no type yet.
func (c *cursor) readMark() (err error) {
	kind := comparedKind(record.Text, *c.Mark.Value)
	if types := c.Mark.Progress.Types; len(types) > 0 {
		kind = types[0].Kind
	}

	c.value, err = parseMarkValue(*c.Mark.Value, kind)
	if floor := c.Mark.Floor(); floor != nil && err == nil {
		c.floor, err = parseMarkValue(*floor, kind)
	}
	if err != nil {
		return markError("the mark %q %w; move it with `stevedore watermarks reset`", *c.Mark.Value, err)
	}
	return nil
}

func markError(format string, args ...any) error {
	return components.ErrorIn("watermark", errcode.InvalidValue.Errorf(format, args...))
}

// narrow asks only for the records that the target furthest behind may lack.
func (in *incremental) narrow(first request) (request, error) {
	o := in.options
	if o.WatermarkText != "" && !strings.Contains(o.WatermarkText, "{value}") {
		return first, components.InvalidPropertyf("watermark_text", "must have {value} where the value goes")
	}

	floor := slices.MinFunc(in.cursors, func(a, b *cursor) int { return a.floor.compare(b.floor) }).floor
	if floor.isNull() || o.WatermarkParameter == "" {
		return first, nil
	}

	value := floor.below(in.format())
	if o.WatermarkText != "" {
		value = parameter{text: strings.ReplaceAll(o.WatermarkText, "{value}", value.text)}
	}
	return first.with(o.WatermarkParameter, value)
}

// format sends a Unix time back as one, unless the user says otherwise.
func (in *incremental) format() string {
	o := in.options
	for _, c := range o.Columns {
		isUnix := c.Format == unixSeconds || c.Format == unixMilliseconds
		if o.WatermarkFormat == auto && c.Name == o.Watermark && isUnix {
			return c.Format
		}
	}
	return o.WatermarkFormat
}

// close may be called on nil.
func (in *incremental) close() {
	if in == nil {
		return
	}
	for _, c := range in.cursors {
		if c.comparison != nil {
			c.comparison.Close()
		}
	}
}
