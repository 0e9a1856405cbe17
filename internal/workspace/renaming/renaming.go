// Package renaming gives a saved script another name, wherever a project names it.
package renaming

import (
	"errors"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/testcase"
)

// Script renames it with its revisions, runs, watermarks and schedules, and then in its saved callers and its tests.
// It may be renamed even if there is an error.
func Script(w *workspace.Workspace, from, to string) (isRenamed bool, err error) {
	err = w.Project.Scripts.Rename(from, to)
	if err != nil && !errcode.SaveIncomplete.Is(err) {
		return false, err
	}

	callersErr := w.EditSaved(edit.RenameReferences(w.Components, components.ScriptName, from, to))
	return true, errors.Join(callersErr, testcase.FollowRename(w, from, to), err)
}
