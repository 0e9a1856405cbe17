package fakeredshift

import (
	"context"
	"slices"
)

// isIdentity is SQL about a row of pg_attribute.
const isIdentity = `EXISTS (SELECT FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum
	AND pg_get_expr(adbin, adrelid) LIKE 'identity(%')`

var errIdentity = fault("0A000", "cannot set an identity column to a value")

// checkIdentity refuses an INSERT or a MERGE that lists an identity column among those that it inserts.
func (s *session) checkIdentity(ctx context.Context, st statement) error {
	table := st.word(2)
	at := 3
	for ; st.word(at) == "."; at += 2 {
		table += "." + st.word(at+1)
	}

	for st.word(0) == "merge" && at < len(st) && st.word(at-1) != "insert" {
		at++
	}

	var listed []string
	for ; st.word(at) == "(" || st.word(at) == ","; at += 2 {
		listed = append(listed, st.name(at+1))
	}

	const query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND " + isIdentity
	result := s.server.ExecParams(ctx, query, [][]byte{[]byte(table)}, nil, nil, nil).Read()
	if slices.ContainsFunc(result.Rows, func(row [][]byte) bool { return slices.Contains(listed, string(row[0])) }) {
		return errIdentity
	}

	return result.Err
}
