package pgwire

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fields returns a query's columns as the server describes them, without running it.
func (c Conn) Fields(ctx context.Context, query string) ([]pgconn.FieldDescription, error) {
	if err := c.Exposure.CheckStatement(query); err != nil {
		return nil, err
	}
	description, err := c.Wire.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, Classify(ctx, err)
	}
	return description.Fields, nil
}

// Stream passes on each row as it arrives, as text unless formats say otherwise.
// If use fails, the connection is given up, since the rest may be endless.
func (c Conn) Stream(ctx context.Context, query string, use func([][]byte) error, formats ...int16) error {
	if err := c.Exposure.CheckStatement(query); err != nil {
		return err
	}
	return stream(ctx, use, func(reading context.Context) *pgconn.ResultReader {
		return c.Wire.ExecParams(reading, query, nil, nil, nil, formats)
	})
}

// StreamPrepared is Stream for a statement that has been prepared under a name.
func (c Conn) StreamPrepared(ctx context.Context, name string, use func([][]byte) error, formats []int16) error {
	return stream(ctx, use, func(reading context.Context) *pgconn.ResultReader {
		return c.Wire.ExecPrepared(reading, name, nil, nil, formats)
	})
}

func stream(ctx context.Context, use func([][]byte) error, start func(context.Context) *pgconn.ResultReader) error {
	reading, abandon := context.WithCancel(ctx)
	defer abandon()
	rows := start(reading)
	for rows.NextRow() {
		if err := use(rows.Values()); err != nil {
			abandon()
			_, _ = rows.Close()
			return err
		}
	}
	_, err := rows.Close()
	return Classify(ctx, err)
}
