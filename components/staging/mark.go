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
	"stevedore/internal/spill/spool"
)

// A table's watermark is kept in the ledger, so that it commits with the rows.

// markedEntry returns the last load of the table that counts and has a mark of the present column, or nil.
func (l *load) markedEntry() *ledger.Entry {
	for i, entry := range slices.Backward(l.entries) {
		if entry.Name != l.schema.Table || entry.State != ledger.Loaded || entry.Mark == "" {
			continue
		}
		var mark watermark.Mark
		if json.Unmarshal([]byte(entry.Mark), &mark) == nil && (record.Schema{{Name: mark.Column}}).Index(l.schema.Watermark) == 0 {
			return &l.entries[i]
		}
		break
	}
	return nil
}

// markedFeed returns that entry's mark, or an empty one.
func (l *load) markedFeed() (feed watermark.Feed) {
	if entry := l.markedEntry(); entry != nil {
		_ = json.Unmarshal([]byte(entry.Mark), &feed) // markedEntry has read it
	}
	return feed
}

func (l *load) goesOnFromMark() bool {
	onChange, _ := l.Resolve("table.read", "on_change", l.schema.Options["on_change"]) // the reader reports a bad one
	return string(onChange) == strconv.Quote(watermark.SameMark)
}

// countCommittedMarks keeps the rows that a run put in a target table before a later stage failed. Their source may no longer have them.
func (l *load) countCommittedMarks() {
	for i, entry := range l.entries {
		if l.TargetTable != "" && entry.State == ledger.Pending && entry.Mark != "" {
			l.entries[i].State = ledger.Loaded
			l.counted = append(l.counted, l.entries[i])
		}
	}
}

func (r *reading) OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Reading, error) {
	if request.OnChange == watermark.NewMark {
		return nil, errcode.InvalidProperty.Errorf("an activity has one mark, so on_change cannot be new_mark; give each feed its own activity")
	}
	isStagingTable := r.TargetTable == ""
	cursor := &watermark.Cursor{TakesChanged: request.TakesChanged || len(r.writer.Key) > 0 || isStagingTable && request.IsDate}
	cursor.Overwrites = len(r.writer.Key) > 0
	next.Progress.Condition = r.Redact(request.Condition)
	r.marked = &watermark.Reading{Origin: request.Origin, Cursors: []*watermark.Cursor{cursor}, Next: next}
	r.marked.NoteKey(r.writer.Key)
	r.feed.Source = watermark.End{Location: r.Location(request.Connection), Schema: request.Table.Schema, Name: request.Table.Name}
	r.cleanups = append(r.cleanups, r.marked.Close)
	entry := r.markedEntry()
	if entry == nil {
		return r.marked, nil
	}
	var old watermark.Feed
	_ = json.Unmarshal([]byte(entry.Mark), &old) // markedEntry has read it
	if old.Source.Name != "" && !old.Source.Is(r.feed.Source) && request.OnChange != watermark.SameMark {
		return nil, errcode.WithAnswers(errcode.MarkInDoubt.Errorf(
			"the mark is of %s in %s, and this run reads %s. Give another source its own activity or, if this one has moved, set on_change to same_mark",
			connectors.TableName{Schema: old.Source.Schema, Name: old.Source.Name}, old.Source.Address, r.feed.Source.Address),
			errcode.Setting("Go on from that mark", "on_change", watermark.SameMark))
	}
	r.feed.WasFilled = old.WasFilled
	// They are fetched first, since the source may share the ledger's session.
	fingerprints := &spool.Records{}
	r.cleanups = append(r.cleanups, fingerprints.Close)
	cursor.Mark, cursor.Fingerprints = old.Mark, fingerprints.Chunks
	return r.marked, r.withSession(ctx, func(session connectors.Session) error {
		return r.book.Records(ctx, session, entry.Number)(fingerprints.Add)
	})
}

func (r *reading) keepMark() {
	r.feed.Mark = r.marked.Next
	r.feed.WasFilled = r.feed.WasFilled || r.delivery.Rows > 0
	r.feed.TableID = r.writer.Found.ID
	r.feed.SchemaVersion = r.writer.Found.SchemaVersion
	encoded, _ := json.Marshal(r.feed) // it holds only plain values
	r.delivery.Mark = string(encoded)
	r.records = func(use func(int64, []byte) error) error {
		return spool.Chunks(r.marked.Fingerprints.Chunks).Each(watermark.FingerprintSize, func(f []byte) error { return use(r.delivery.Number, f) })
	}
}
