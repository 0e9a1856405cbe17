package designer

import (
	"strings"

	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

func (a surroundings) VariableInUse(name string) bool {
	return name != "" && edit.UsedVariables(a.Script(""), a.d.toolbox.Components)[name]
}

func (a surroundings) RenameVariable(from string) {
	d := a.d
	kit.AskText(d.window.Canvas(), "Rename the variable", "Name", from, "Rename", func(to string) error {
		to = strings.TrimSpace(to)
		if to == from {
			return nil
		}
		if err := edit.CheckVariableName(d.document.Script(), d.toolbox.Components, to); err != nil {
			return err
		}
		d.rename(edit.RenameVariable(d.toolbox.Components, from, to))
		d.project.CarryValues(from, to, func(err error) { d.failed("The environments still have only the old name", err) })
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

// followRenames has the callers keep up with a rename, or with its undoing.
func (d *designer) followRenames(before *script.Script) {
	for _, caller := range d.project.Documents {
		if caller != d.document {
			caller.Do(edit.FollowCalled(d.toolbox.Components, before, d.document.Script()))
		}
	}
}

// changeID is apart from renaming, because a node's watermark is kept under its id.
func (d *designer) changeID() {
	from := d.selectedNode().ID
	const caution = "Links, ${…} references and calling scripts follow. Read table keeps its watermark by id, so that starts afresh."
	kit.AskTextWithNote(d.window.Canvas(), "Change the id of "+d.title(from), "Id", from, "Change", caution, func(to string) error {
		to = strings.TrimSpace(to)
		if to == from {
			return nil
		}
		if err := edit.CheckID(d.document.Script(), to); err != nil {
			return err
		}
		d.document.Breakpoints[to] = d.document.Breakpoints[from]
		d.rename(edit.ChangeID(d.toolbox.Components, from, to))
		d.goTo(to)
		return nil
	})
}
