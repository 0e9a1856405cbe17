package redshift

import (
	"context"
	"fmt"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// longestStatement stays under Redshift's 16 MB, however it counts a megabyte.
const longestStatement = 16_000_000

// constructors make the types for which a plain literal would be taken as text.
var constructors = map[uint32]string{
	superOID: "JSON_PARSE(", varbyteOID: "FROM_HEX(", geometryOID: "ST_GeomFromEWKB(", geographyOID: "ST_GeogFromWKB(",
}

// inserter gathers rows into multi-row INSERTs. Values go as literals, so the limit on parameters never binds.
type inserter struct {
	session      *session
	head         string
	constructors []string
	mostRows     int

	statement, tuple, value []byte
	rows                    int
	first, last             record.Origin
	confirmed               int64
}

func newInserter(s *session, into destination, mostRows int) *inserter {
	in := &inserter{session: s, head: "INSERT INTO " + into.String() + " VALUES ", mostRows: mostRows}
	for _, column := range into.columns {
		in.constructors = append(in.constructors, constructors[ownType(column.Native)])
	}
	return in
}

// add takes a row, unless no statement could hold it.
func (in *inserter) add(ctx context.Context, columns []record.Column, row int, origin record.Origin) (taken bool, err error) {
	in.formatTuple(columns, row)
	if len(in.head)+len(in.tuple) > longestStatement {
		return false, nil
	}
	if in.rows == in.mostRows || len(in.statement)+len(in.tuple) >= longestStatement {
		err = in.flush(ctx)
	}

	if in.rows == 0 {
		in.statement = append(in.statement[:0], in.head...)
		in.first = origin
	} else {
		in.statement = append(in.statement, ',')
	}

	in.statement = append(in.statement, in.tuple...)
	in.rows++
	in.last = origin
	return true, err
}

// formatTuple quotes numbers too: a bare one would be read as a decimal first, and given a type in common with the other rows.
func (in *inserter) formatTuple(columns []record.Column, row int) {
	out := in.tuple[:0]
	out = append(out, '(')
	for i := range columns {
		if columns[i].Nulls[row] {
			out = append(out, "NULL,"...)
			continue
		}
		in.value = appendValue(in.value[:0], &columns[i], row)
		out = in.session.quoting.append(append(out, in.constructors[i]...), in.value)
		if in.constructors[i] != "" {
			out = append(out, ')')
		}
		out = append(out, ',')
	}

	out[len(out)-1] = ')'
	in.tuple = out
}

func (in *inserter) flush(ctx context.Context) error {
	if in.rows == 0 {
		return nil
	}

	in.rows = 0
	if err := in.session.open(ctx); err != nil {
		return err
	}

	results, err := in.session.Wire.Exec(ctx, string(in.statement)).ReadAll()
	err = in.session.classifyLoadError(ctx, err)
	if errcode.SQLFailed.Is(err) {
		return fmt.Errorf("the server refused the INSERT of the rows from %s line %d to %s line %d, "+
			"and does not say which is at fault (a load staged through S3 does): %w",
			in.first.File, in.first.Line, in.last.File, in.last.Line, err)
	} else if err != nil {
		return err
	}

	in.confirmed += results[0].CommandTag.RowsAffected()
	return nil
}

// takeConfirmed returns the rows that the server has confirmed since the last call.
func (in *inserter) takeConfirmed() int64 {
	confirmed := in.confirmed
	in.confirmed = 0
	return confirmed
}
