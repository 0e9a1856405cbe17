package redshift

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// loader sends each row to a staged file if it can, and otherwise in an INSERT.
type loader struct {
	session  *session
	upsert   *upsert // nil when rows are only added
	stager   *stager // nil with no S3 connection
	inserter *inserter

	ordinals record.Column // an upsert's extra column
	next     int           // the rows taken so far
	refusals []connectors.Refusal
}

// destination is the table that the rows go to first, and its columns.
type destination struct {
	table   string // as SQL
	columns []connectors.Column
}

func (d destination) String() string {
	return d.table + " (" + connectors.Dialect{}.QuoteAll(connectors.SchemaOf(d.columns).Names()) + ")"
}

func uniqueName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (_ connectors.Loader, err error) {
	l := &loader{session: s, ordinals: record.Column{Type: record.Type{Kind: record.Integer}}}
	into := destination{s.Dialect().QuoteTable(load.Table.Name), load.Columns}
	if len(load.Key) > 0 {
		if l.upsert, err = s.beginUpsert(ctx, load); err != nil {
			return nil, err
		}
		into = l.upsert.holding
	}
	l.inserter = newInserter(s, into, load.BatchSize)
	if load.Staging != nil {
		if l.stager, err = newStager(ctx, s, into, load); err != nil {
			return nil, err
		}
	}
	s.hasLoaded = true
	return l, nil
}

var errRowTooLong = message.TooLong.Errorf("makes an INSERT of more than 16 MB by itself, which is Redshift's limit")

func (l *loader) Load(ctx context.Context, batch *record.Batch, _ func(connectors.Refusal) error) (int64, error) {
	columns, before := batch.Columns, l.inserter.confirmed
	if l.upsert != nil {
		l.ordinals.Truncate(0)
		for row := range batch.Len() {
			l.ordinals.AppendInt(int64(l.next + row))
		}
		columns = append(slices.Clip(columns), l.ordinals)
	}
	var err error
	for row := 0; row < batch.Len() && err == nil; row, l.next = row+1, l.next+1 {
		taken := false
		if l.stager != nil {
			taken, err = l.stager.add(columns, row)
		}
		if !taken && err == nil {
			if taken, err = l.inserter.add(ctx, columns, row, batch.Origins[row]); !taken {
				l.refusals = append(l.refusals, connectors.Refusal{Row: l.next, Err: errRowTooLong})
			}
		}
	}
	return l.inserter.confirmed - before, err
}

func (l *loader) Finish(ctx context.Context, refuse func(connectors.Refusal) error) (count int64, err error) {
	before := l.inserter.confirmed
	if err = l.inserter.flush(ctx); err == nil && l.stager != nil {
		count, err = l.stager.copy(ctx, func(refusal connectors.Refusal) { l.refusals = append(l.refusals, refusal) })
	}
	count += l.inserter.confirmed - before
	slices.SortStableFunc(l.refusals, func(a, b connectors.Refusal) int { return a.Row - b.Row })
	for _, refusal := range slices.CompactFunc(l.refusals, func(a, b connectors.Refusal) bool { return a.Row == b.Row }) {
		if err := refuse(refusal); err != nil {
			return count, err
		}
	}
	if err == nil && l.upsert != nil {
		err = l.session.Run(ctx, l.upsert.merge)
	}
	return count, err
}

func (l *loader) Close() error {
	if l.stager != nil {
		l.stager.cleanUp()
	}
	return nil
}

// appendValue writes a value as both COPY and a literal take it.
func appendValue(out []byte, values *record.Column, row int) []byte {
	switch values.Type.Kind {
	case record.Binary:
		return hex.AppendEncode(out, values.Bytes(row))
	case record.TimestampTZ:
		date := len(out) + len("2006-01-02")
		out = values.Format(out, row)
		out[date] = ' '
		return append(out[:len(out)-len("Z")], "+00"...)
	}
	return values.Format(out, row)
}
