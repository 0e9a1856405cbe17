package file

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
	"stevedore/internal/spill/extsort"
)

// This file keeps a proposed type from making two different texts equal, as decimal would 1.1 and 1.10.

// keepTextsApart makes text of each of these columns in which two spellings have one value.
// The first rows usually tell, so it tries those first.
func (t *typeInference) keepTextsApart(ctx context.Context, node components.Node, columns []int, limit int) error {
	for _, rows := range slices.Compact([]int{sampleRows, limit}) {
		if len(columns) == 0 {
			break
		}

		collisions, complete, err := t.findCollisions(ctx, columns, rows)
		if err != nil {
			return err
		}

		for _, i := range columns {
			if pair, found := collisions[i]; found {
				field := &t.columns.schema[i]
				why := fmt.Sprintf("%q and %q would be one %s; give it that type if they mean the same", pair[0], pair[1], field.Type.Kind)
				t.warnAsText(node, i, why)
				field.Type = record.Type{}
			}
		}

		columns = slices.DeleteFunc(columns, func(i int) bool { return t.columns.schema[i].Type.Kind == record.Text })
		if complete {
			break
		}
	}

	return nil
}

// findCollisions returns, by column, two texts of one value. It sorts the values, on the disk if there are many.
func (t *typeInference) findCollisions(
	ctx context.Context, columns []int, limit int,
) (collisions map[int][2]string, complete bool, err error) {
	const sortBytes = 8 << 20
	sorter := extsort.New(sortBytes, true)
	defer sorter.Close()
	complete = true
	for _, f := range t.groups {
		all, err := t.addTexts(ctx, sorter, f, columns, limit)
		complete = complete && all
		if err != nil {
			return nil, false, err
		}
	}

	collisions = map[int][2]string{}
	var lastKey, lastText []byte
	err = sorter.Drain(ctx, func(key, text []byte) error {
		column := int(binary.BigEndian.Uint16(key))
		if _, known := collisions[column]; !known && bytes.Equal(key, lastKey) && !bytes.Equal(text, lastText) {
			collisions[column] = [2]string{string(lastText), string(text)}
		}
		lastKey = append(lastKey[:0], key...)
		lastText = append(lastText[:0], text...)
		return nil
	})
	return collisions, complete, err
}

// addTexts adds each text under its column and value.
// Files with another decimal mark or date order spell a value otherwise, and are not compared.
func (t *typeInference) addTexts(
	ctx context.Context, sorter *extsort.Sorter, f *fileGroup, columns []int, limit int,
) (complete bool, err error) {
	converters := make([]converter, len(columns))
	values := make([]record.Column, len(columns))
	for at, i := range columns {
		values[at].Type = t.columns.schema[i].Type
		converters[at], err = t.columns.newConverter(i, t.columns.schema[i].Type, &changes{})
		if err != nil {
			return false, err
		}
		converters[at].useLocaleOf(f, i, func() locale.Conventions { return f.sample[i] })
	}

	var key []byte
	return eachRow(ctx, f.sources, limit, func(s *source, row *formats.Row) error {
		for at := 0; at < len(columns) && row.Fault == nil; at++ {
			i, value := columns[at], &values[at]
			cell := s.rowLayout.cell(row, i)
			value.Truncate(0)
			if cell.Form != formats.Written || converters[at].append(value, cell, nil) != nil || value.Nulls[0] {
				continue
			}

			key = binary.BigEndian.AppendUint16(key[:0], uint16(i))
			key = append(key, f.sample[i].Mark)
			key = append(key, f.sample[i].Order...)
			key = append(key, ' ')
			if err := sorter.Add(value.Format(key, 0), bytes.TrimSpace(cell.Text)); err != nil {
				return err
			}
		}

		return nil
	})
}
