package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/linediff"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/merge"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/projectdir"
)

func init() { register(newMergeCommand) }

func newMergeCommand(inv *invocation) *cobra.Command {
	return inv.newCommand(commandSpec{
		use:   "merge BASE OURS THEIRS",
		short: "Merge two versions of a script's or a schedule's file into OURS, as a merge driver of git; a conflict gets markers",
		args:  cobra.ExactArgs(3),
		run:   func(_ context.Context, paths []string) error { return mergeFiles(inv, paths[0], paths[1], paths[2]) },
	})
}

// mergedFile is one of the three versions.
type mergedFile struct {
	document   json.RawMessage // nil for an empty file, which is git's base of one that both sides added
	schema     string
	isSchedule bool
}

func readForMerge(path string) (file mergedFile, err error) {
	text, err := scriptfile.ReadText(path)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return file, err
	}

	file.schema, _ = rawjson.Text(rawjson.Find(rawjson.Members(text), "$schema"))
	file.isSchedule = rawjson.Find(rawjson.Members(text), "script") != nil // git's copies do not have the file's path
	if file.isSchedule {
		s, err := projectdir.ParseSchedule(text)
		file.document = s.JSON()
		return file, cmp.Or(script.CheckKeys(text), err)
	}

	s, err := scriptfile.Read(path)
	if err != nil {
		return file, err
	}

	file.document = definition.OfScript(s)
	return file, nil
}

// layOut writes a document as this file has its own.
func (f mergedFile) layOut(document json.RawMessage) []byte {
	if f.isSchedule {
		return projectdir.FormatSchedule(document, f.schema)
	}
	if f.schema == "" {
		return definition.ScriptIn(document).Readable()
	}
	return definition.ScriptIn(document).Mergeable(f.schema)
}

func mergeFiles(inv *invocation, basePath, oursPath, theirsPath string) error {
	base, baseErr := readForMerge(basePath)
	ours, oursErr := readForMerge(oursPath)
	theirs, theirsErr := readForMerge(theirsPath)
	if err := cmp.Or(baseErr, oursErr, theirsErr); err != nil {
		return err
	}

	merged, conflicts := merge.Documents(base.document, ours.document, theirs.document)
	if conflicts == nil {
		return inv.writeFile(oursPath, ours.layOut(merged))
	}

	preferringTheirs, _ := merge.Documents(base.document, theirs.document, ours.document)
	marked := linediff.WithMarkers(string(ours.layOut(merged)), string(ours.layOut(preferringTheirs)))
	if err := inv.workspace.WriteFile(workspace.Setup{}, oursPath, []byte(marked)); err != nil {
		return err
	}
	return errcode.MergeConflict.Errorf("both sides have changed %s", cmp.Or(merge.List(conflicts), "the same nodes and links"))
}
