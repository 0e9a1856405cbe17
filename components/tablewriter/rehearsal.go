package tablewriter

import (
	"context"
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
)

type rehearsalSession = builtinapi.RehearsalSession

// pretendCreate tells a rehearsal of the table that a run would have by now.
func (d *Destination) pretendCreate(ctx context.Context, node components.Node, session connectors.Session) error {
	dialect := session.Dialect()
	fields, parts, err := d.tableParts(dialect, modelOf(node))
	if err != nil {
		return err
	}
	table := connectors.Table{Name: d.Name()}
	for i, field := range fields {
		table.Columns = append(table.Columns, connectors.Column{Field: field, Native: dialect.ColumnType(field.Type), NotNull: strings.HasSuffix(parts[i], " NOT NULL")})
	}
	if err := session.(rehearsalSession).PretendCreate(ctx, table, strings.Join(parts, ", ")); err != nil {
		return err
	}
	d.Found, err = session.Describe(ctx, d.Name())
	return err
}

// pretendIfDefinedEarlier lets a rehearsal go on without a table that earlier SQL would create.
func (d *Destination) pretendIfDefinedEarlier(ctx context.Context, node components.Node, session connectors.Session) error {
	if d.Found != nil || !builtinapi.Of(node).MayDefine(d.Table) {
		return nil
	}
	node.Unchecked(fmt.Sprintf("the table %s, which earlier SQL would create", d.Name()))
	return d.pretendCreate(ctx, node, session)
}
