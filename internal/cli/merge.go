package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script/merge"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace/definition"
)

func init() { register(newMergeCommand) }

func newMergeCommand(inv *invocation) *cobra.Command {
	return inv.newCommand(commandSpec{
		use:   "merge BASE OURS THEIRS",
		short: "Merge two versions of a script file into OURS, as a merge driver of git; a conflict leaves it as it is",
		args:  cobra.ExactArgs(3),
		run:   func(_ context.Context, paths []string) error { return mergeFiles(inv, paths[0], paths[1], paths[2]) },
	})
}

func mergeFiles(inv *invocation, base, ours, theirs string) error {
	var documents []json.RawMessage
	for _, path := range []string{base, ours, theirs} {
		s, err := scriptfile.Read(path)
		if err != nil {
			return err
		}
		documents = append(documents, definition.OfScript(s))
	}

	merged, conflicts := merge.Documents(documents[0], documents[1], documents[2])
	if conflicts != nil {
		places := cmp.Or(merge.List(conflicts), "the same nodes and links")
		return errcode.MergeConflict.Errorf("both sides have changed %s", places)
	}

	own, err := scriptfile.ReadText(ours)
	if err != nil {
		return err
	}
	s := definition.ScriptIn(merged)
	if schema, isOfFolder := rawjson.Text(rawjson.Find(rawjson.Members(own), "$schema")); isOfFolder {
		return inv.writeFile(ours, s.Mergeable(schema))
	}
	return inv.writeFile(ours, s.Readable())
}
