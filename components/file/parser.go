package file

import (
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// rowParser turns the cells of rows into typed values, or describes them as rejects.
type rowParser struct {
	columns   *columnSet
	inference *typeInference

	converters []converter
	group      *fileGroup // of the file that they are set for
	changes    changes
	shared     *sharedLayout
}

func (p *rowParser) makeConverters(node components.Node) (err error) {
	requested := connectors.SchemaOf(node.RequestedColumns())
	p.converters = make([]converter, len(p.columns.schema))
	for i, field := range p.columns.schema {
		c := &p.converters[i]
		*c, err = p.columns.newConverter(i, field.Type, &p.changes)
		if err != nil {
			return err
		}
		if !c.Cut {
			continue
		}
		if at := requested.Index(field.Name); at >= 0 && requested[at].Type.Kind == record.Text {
			c.check = node.RequestedColumns()[at].Check
		}
	}

	return nil
}

// startFile readies the converters for the rows of one file.
func (p *rowParser) startFile(ctx context.Context, file *rowLayout, f *fileGroup) {
	for i := range p.converters {
		p.converters[i].startFile(file, i, p.columns.MissingKeys == keepMissing)
		if f != p.group {
			p.converters[i].useLocaleOf(f, i, func() locale.Conventions { return p.wholeHabits(ctx, f, i) })
		}
	}
	p.group = f
}

// wholeHabits may learn what the layout that rejects share does not yet say.
func (p *rowParser) wholeHabits(ctx context.Context, f *fileGroup, column int) locale.Conventions {
	if f.whole == nil {
		p.shared = nil
	}
	return p.inference.wholeHabits(ctx, f, column)
}

// appendRow appends a row's values to the batch's columns. On a fault it appends and counts nothing, and returns the column to blame or -1.
func (p *rowParser) appendRow(batch *record.Batch, c *rowLayout, row *formats.Row) (column int, fault error) {
	if row.Fault != nil {
		return slices.Index(c.Cells, row.FaultCell), row.Fault
	}

	before := p.changes
	for i := range p.converters {
		fault = p.converters[i].appendQuickly(&batch.Columns[i], c.cell(row, i), row.Raw)
		if fault != nil {
			p.changes = before
			batch.DropPartialRow()
			return i, fault
		}
	}

	return -1, nil
}
