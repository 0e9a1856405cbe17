package expr

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCompile checks that any text is refused, or gives each row a value of the promised type or, each time, a failure.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		`qty * "Unit Price" / -3 % 2 ^ 2`, `CASE WHEN qty BETWEEN 1 AND ${limit} THEN note || ${hostile} ELSE NULL END`,
		`note NOT ILIKE 'f_%' OR qty IN (1, NULL)`,
		`to_char(at + interval '1 month', 'FMDD Mon YYYY')`, `to_date(note, 'DDMMYYYY') - ${day}`,
		`round(unit_price, qty)::text::decimal(9,1)`,
		`substring(trim(BOTH 'f' FROM note) FROM qty FOR 2)`, `regexp_replace(lpad(note, 9, '*'), '(a)', '\1')`,
		`extract(year FROM at) -- why`,
	} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		program, err := Compile(text, orderSchema, lookup)
		if err != nil {
			return
		}

		_, err = Check(text)
		require.NoError(t, err)
		batch := orders(t, "4", "", "-9223372036854775808", "0")
		column, failures := program.Eval(batch)
		require.Equal(t, program.Type().Kind, column.Type.Kind)
		require.Equal(t, batch.Len(), column.Len())
		count := len(failures)
		_, failures = program.Eval(batch)
		require.Len(t, failures, count)
	})
}
