package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/script"
)

// mostValues is about as many columns as a table can have.
const mostValues = 1000

// Values is the different values of a column, without NULL.
type Values struct {
	Texts []string // in the order of the column's type
	// Sampled says that a source was cut short, so there may be others.
	Sampled bool
}

// ValuesOf finds the values that reach a node in one column, in a sample or in all rows. The node itself need not be complete.
func (e *Engine) ValuesOf(ctx context.Context, s *script.Script, id, column string, whole bool) (Values, error) {
	found := map[string]bool{}
	var as record.Type
	each := func(batch *record.Batch) error {
		at, err := components.FindColumn(batch.Schema, column)
		if err != nil {
			return err
		}

		as = batch.Schema[at].Type
		for row := range batch.Len() {
			if value := batch.Columns[at].Value(row); !value.Null {
				found[value.Text] = true
			}
		}
		if len(found) > mostValues {
			return fmt.Errorf("%s has more than %d different values; choose another column, or filter the rows", column, mostValues)
		}
		return nil
	}

	preview, err := e.Preview(ctx, s, id, PreviewOptions{Input: true, Whole: whole, each: each})
	return Values{Texts: sortedAs(as, slices.Collect(maps.Keys(found))), Sampled: preview.Sampled}, err
}

// sortedAs orders canonical texts, which for all but exact numbers is the order of their bytes. Of 1.5 and 1.50 it keeps one.
func sortedAs(as record.Type, texts []string) []string {
	slices.Sort(texts)
	if as.Kind != record.Integer && as.Kind != record.Decimal {
		return texts
	}

	compare := func(a, b string) int {
		if record.IsNamedNumber([]byte(a)) || record.IsNamedNumber([]byte(b)) {
			return strings.Compare(a, b)
		}
		return decimal.Compare([]byte(a), []byte(b))
	}
	slices.SortStableFunc(texts, compare)
	return slices.CompactFunc(texts, func(a, b string) bool { return compare(a, b) == 0 })
}
