package staging

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/spill/spool"
)

// A table's watermark is kept in the ledger, so that it commits with the rows.

// lastMark returns the mark of the last load of a schema's table that counts, and the entry that has it.
// The entry is nil if there is none, or if its mark is of another column than the present one.
func (g *loadLedger) lastMark(schema *script.DataSchema) (watermark.Feed, *ledger.Entry) {
	for i, entry := range slices.Backward(g.entries) {
		if entry.Name != schema.Table || entry.State != ledger.Loaded || entry.Mark == "" {
			continue
		}
		var feed watermark.Feed
		err := json.Unmarshal([]byte(entry.Mark), &feed)
		marked := record.Schema{{Name: feed.Column}}
		if err != nil || marked.Index(schema.Watermark) != 0 {
			break
		}
		return feed, &g.entries[i]
	}

	return watermark.Feed{}, nil
}

// countCommittedMarks keeps the rows that a run put in a target table before a later stage failed.
// Their source may no longer have them.
func (g *loadLedger) countCommittedMarks() {
	if g.identity.Target == "" {
		return
	}
	for i, entry := range g.entries {
		if entry.State == ledger.Pending && entry.Mark != "" {
			g.entries[i].State = ledger.Loaded
			g.nowLoaded = append(g.nowLoaded, g.entries[i])
		}
	}
}

// keepsSameMark tells whether the data schema's on_change is same_mark.
func (l *load) keepsSameMark() bool {
	onChange, _ := l.node.Resolve("table.read", "on_change", l.schema.Options["on_change"]) // the reader reports a bad one
	return string(onChange) == strconv.Quote(watermark.SameMark)
}

// OpenWatermarks gives Read table the ledger's mark, in place of one that the engine keeps.
func (r *deliveryReader) OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Scan, error) {
	l := r.load
	if request.OnChange == watermark.NewMark {
		return nil, errcode.InvalidProperty.Errorf(
			"an activity has one mark, so on_change cannot be new_mark; give each feed its own activity")
	}

	hasKey := len(l.writer.Key) > 0
	stagesWholeDays := l.TargetTable == "" && request.IsDate
	cursor := &watermark.Cursor{TakesChanged: request.TakesChanged || hasKey || stagesWholeDays, Overwrites: hasKey}
	next.Progress.Condition = l.node.Redact(request.Condition)
	r.marks = &watermark.Scan{Origin: request.Origin, Cursors: []*watermark.Cursor{cursor}, Next: next}
	r.marks.NoteKey(l.writer.Key)
	r.feed.Source = watermark.Dataset{Location: l.node.Location(request.Connection), Schema: request.Table.Schema, Name: request.Table.Name}
	l.cleanups = append(l.cleanups, r.marks.Close)

	old, entry := l.ledger.lastMark(l.schema)
	if entry == nil {
		return r.marks, nil
	}

	hasMoved := old.Source.Name != "" && !old.Source.Is(r.feed.Source)
	if hasMoved && request.OnChange != watermark.SameMark {
		return nil, errOtherSource(old.Source, r.feed.Source)
	}

	r.feed.WasFilled = old.WasFilled

	// The fingerprints are fetched first, since the source may share the ledger's session.
	fingerprints := &spool.Records{}
	l.cleanups = append(l.cleanups, fingerprints.Close)
	cursor.Mark = old.Mark
	cursor.Fingerprints = fingerprints.Chunks
	err := l.withSession(ctx, func(session connectors.Session) error {
		eachChunk := l.ledger.table.Records(ctx, session, entry.Number)
		return eachChunk(fingerprints.Add)
	})
	return r.marks, err
}

func errOtherSource(old, now watermark.Dataset) error {
	err := errcode.MarkInDoubt.Errorf("the mark is of %s in %s, and this run reads %s. "+
		"Give another source its own activity or, if this one has moved, set on_change to same_mark",
		connectors.TableName{Schema: old.Schema, Name: old.Name}, old.Address, now.Address)
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Go on from that mark", "on_change", watermark.SameMark))
}

// keepMark puts the next mark and its fingerprints in the delivery's entry.
func (r *deliveryReader) keepMark() {
	table := r.load.writer.Found
	r.feed.Mark = r.marks.Next
	r.feed.WasFilled = r.feed.WasFilled || r.delivery.Rows > 0
	r.feed.TableID = table.ID
	r.feed.SchemaVersion = table.SchemaVersion
	encoded, _ := json.Marshal(r.feed) // it holds only plain values
	r.delivery.Mark = string(encoded)

	r.load.ledger.records = func(use func(int64, []byte) error) error {
		fingerprints := spool.Chunks(r.marks.Fingerprints.Chunks)
		return fingerprints.Each(watermark.FingerprintSize, func(fingerprint []byte) error { return use(r.delivery.Number, fingerprint) })
	}
}
