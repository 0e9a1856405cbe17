package table

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"stevedore/components"
	"stevedore/components/internal/target"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/privileged"
	"stevedore/internal/watermark"
)

// increment reads the rows from the old mark on, less those at it that were read before. Only the server compares values.
type increment struct {
	column    record.Field
	key       string
	old, next watermark.Mark
	low, high string // their values as literals, or empty

	mu       sync.Mutex
	seen     map[watermark.Fingerprint]int
	metHigh  bool
	encoding []byte
}

func markFault(format string, args ...any) error {
	return target.FaultIn("watermark", message.InvalidValue.Errorf(format, args...))
}

func (r *reader) recallMark(node components.Node) error {
	in, host := r.increment, privileged.Of(node)
	if in == nil || node.Designing() {
		r.increment = nil
		return nil
	}
	in.key = watermark.Key(r.Connection, host.Diversion(r.Connection), host.Place(), r.identity, in.column.Name)
	if err := host.Claim(host.Address(r.Connection)+" "+in.key, "the watermark of "+r.origin); err != nil {
		return err
	}
	kept, err := host.Kept(in.key)
	if err == nil && kept != nil {
		err = json.Unmarshal(kept, &in.old)
	}
	if err != nil {
		return target.FaultIn("watermark", err)
	}
	in.seen, in.next = in.old.TieCounts(), watermark.Mark{Node: host.Place(), Table: r.origin, Column: in.column.Name, Value: in.old.Value}
	if in.old.Value == nil {
		node.Log(slog.LevelInfo, "there is no watermark yet, so every row is read")
		return nil
	}
	node.Log(slog.LevelInfo, fmt.Sprintf("reading the rows that are new since %s was %s", in.column.Name, *in.old.Value))
	if in.low, err = in.literal(r.dialect, *in.old.Value); err != nil {
		return markFault("the mark %q %w, which the column now needs; reset the mark", *in.old.Value, err)
	}
	return nil
}

// literal keeps the database's own spelling, since SQLite compares dates as the text that they are stored in.
func (in *increment) literal(dialect connectors.Dialect, text string) (string, error) {
	value, err := record.ParseValue(text, record.Type{Kind: in.column.Type.Kind})
	if kind := value.Type.Kind; kind == record.Date || kind == record.Timestamp || kind == record.TimestampTZ {
		value.Text = text
	}
	if err != nil {
		return "", err
	}
	return dialect.Literal(value), nil
}

// findNewMark asks for the greatest value, before any row is read.
func (r *reader) findNewMark(ctx context.Context, session connectors.Session) error {
	in := r.increment
	if in == nil {
		return nil
	}
	column, condition := r.dialect.Quote(in.column.Name), ""
	if in.high = in.low; in.low != "" {
		condition = column + " >= " + in.low
	}
	return session.(connectors.Reader).Read(ctx, r.selecting("max("+column+") AS "+column, condition), record.Schema{in.column}, func(cells [][]byte) (err error) {
		if in.metHigh = cells[0] == nil; in.metHigh {
			return nil
		}
		in.next.Value = new(string(cells[0]))
		if in.high, err = in.literal(r.dialect, *in.next.Value); err != nil {
			return markFault("the greatest value of %s, %q, %w", in.column.Name, cells[0], err)
		}
		return nil
	})
}

// The server tells where each row stands, in a last column.
const belowMark, atMark, unmarked = "0", "1", "2"

func (in *increment) each(ctx context.Context, s *selection, source connectors.Reader, condition string, use func([][]byte) error) error {
	column, standing := s.dialect.Quote(in.column.Name), atMark
	if in.high != "" {
		standing = fmt.Sprintf("CASE WHEN %s IS NULL THEN %s WHEN %[1]s >= %[3]s THEN %s ELSE %s END", column, unmarked, in.high, atMark, belowMark)
	}
	var conditions []string
	if in.low != "" {
		conditions = append(conditions, fmt.Sprintf("(%s >= %s OR %[1]s IS NULL)", column, in.low))
	}
	if condition != "" {
		conditions = append(conditions, "("+condition+")")
	}
	list := fmt.Sprintf("%s, %s AS stevedore_mark, %s AS stevedore_standing", s.dialect.QuoteAll(s.schema.Names()), column, standing)
	schema := append(slices.Clip(s.schema), in.column, record.Field{Type: record.Type{Kind: record.Integer}})
	return source.Read(ctx, s.selecting(list, strings.Join(conditions, " AND ")), schema, func(cells [][]byte) error {
		if !in.isNew(schema, cells[:len(cells)-1], string(cells[len(cells)-1])) {
			return nil
		}
		return use(cells[:len(s.schema)])
	})
}

func (in *increment) isNew(schema record.Schema, cells [][]byte, standing string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if standing == belowMark && len(in.seen) == 0 {
		return true
	}
	fingerprint := in.fingerprint(schema, cells)
	if in.metHigh = in.metHigh || standing == atMark; standing != belowMark {
		in.next.Ties = append(in.next.Ties, fingerprint[:]...)
	}
	if in.seen[fingerprint] == 0 {
		return true
	}
	if in.seen[fingerprint]--; in.seen[fingerprint] == 0 {
		delete(in.seen, fingerprint)
	}
	return false
}

func (in *increment) fingerprint(schema record.Schema, cells [][]byte) watermark.Fingerprint {
	in.encoding = in.encoding[:0]
	for i, cell := range cells {
		if cell == nil {
			in.encoding = append(in.encoding, 0)
			continue
		}
		if schema[i].Type.Kind == record.TimestampTZ { // its spelling goes by the session's time zone
			if instant, err := record.ParseValue(string(cell), schema[i].Type); err == nil {
				cell = []byte(instant.Text)
			}
		}
		in.encoding = append(binary.AppendUvarint(in.encoding, uint64(len(cell)+1)), cell...)
	}
	return watermark.FingerprintOf(in.encoding)
}

func (r *reader) keepMark(node components.Node) error {
	in := r.increment
	if in == nil {
		return nil
	}
	if !in.metHigh {
		return markFault("no row compares equal to the greatest value of %s, %q, so later runs could miss rows; choose a column of an exact type", in.column.Name, *in.next.Value)
	}
	encoded, err := json.Marshal(in.next)
	privileged.Of(node).Keep(in.key, encoded)
	return err
}
