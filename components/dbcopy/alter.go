package dbcopy

import (
	"context"

	"stevedore/components/dbcopy/copyplan"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// alterGroup adds and widens the columns of related tables by a load of no rows, before their common transaction begins.
// Where DDL commits, an ALTER may wait for any transaction that has written a table at the other end of a foreign key.
// It would also wait for the lock that the mode create takes before a load.
func (r *runner) alterGroup(ctx context.Context, group *copyplan.Group) error {
	if len(group.Tables) == 1 && r.Mode != copyplan.Create || r.node.Rehearsing() {
		return nil
	}

	for _, table := range group.Tables {
		if table.IsNew || table.IsLoaded {
			continue
		}

		write := r.writeNode(table)
		write.Set("mode", nil)
		write.Set("scope", nil)
		write.Set("verify", nil)
		read := r.readNode(table, "(1 = 0)", false)
		part := builtinapi.Part{PartID: builtinapi.PartID{Name: alterPart}, Item: table.Label, Script: script.New(table.Label)}
		if !r.isOneFile() {
			part.Snapshots = map[string]string{r.From: r.snapshot}
		}

		part.Script.Nodes = []script.Node{read, write}
		part.Script.Links = []script.Link{{From: read.ID, To: write.ID}}
		if err := r.runParts(ctx, part); err != nil {
			return err
		}
	}

	return nil
}
