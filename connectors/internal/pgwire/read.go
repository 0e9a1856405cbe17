package pgwire

import (
	"context"

	"stevedore/connectors/record"
)

// DescribeQuery has the server plan a query without running it.
func (c Conn) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	description, err := c.Wire.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, Explain(ctx, err)
	}
	schema := make(record.Schema, len(description.Fields))
	for i, field := range description.Fields {
		schema[i].Name = field.Name
		schema[i].Type, _ = TypeOf(field.DataTypeOID, field.TypeModifier)
	}
	return schema, nil
}

// Stream passes on each row as it arrives, as text. If use fails, the connection is given up, since the rest may be endless.
func (c Conn) Stream(ctx context.Context, query string, use func([][]byte) error) error {
	reading, abandon := context.WithCancel(ctx)
	defer abandon()
	rows := c.Wire.ExecParams(reading, query, nil, nil, nil, nil)
	for rows.NextRow() {
		if err := use(rows.Values()); err != nil {
			abandon()
			_, _ = rows.Close()
			return err
		}
	}
	_, err := rows.Close()
	return Explain(ctx, err)
}
