package designer

import (
	"strings"

	"stevedore/app/internal/kit"
	"stevedore/internal/edit"
	"stevedore/internal/script"
)

func (a surroundings) VariableInUse(name string) bool {
	// A check only looks at the script that is open, so callers and environments are not counted as uses.
	return name != "" && edit.UsedVariables(a.Script(""), a.d.toolbox.Components)[name]
}

func (a surroundings) RenameVariable(from string) {
	d := a.d
	kit.AskText(d.window.Canvas(), "Rename the variable", "Name", from, "Rename", func(to string) error {
		if to = strings.TrimSpace(to); to == from {
			return nil
		}
		if err := edit.CheckVariableName(d.document.Script(), d.toolbox.Components, to); err != nil {
			return err
		}
		d.rename(edit.RenameVariable(d.toolbox.Components, from, to))
		return nil
	})
}

// rename applies a command that changes names, here and in the scripts that call this one.
func (d *designer) rename(command edit.Command) {
	before := d.document.Script()
	d.document.Do(command)
	d.followRenames(before)
	d.travelled(true)
}

func (d *designer) followRenames(before *script.Script) {
	for _, caller := range d.project.Documents {
		if caller != d.document {
			caller.Do(edit.FollowCalled(d.toolbox.Components, before, d.document.Script()))
		}
	}
}
