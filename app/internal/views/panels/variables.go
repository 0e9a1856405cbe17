package panels

import (
	"maps"
	"slices"

	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// Variables lists every script and component variable with its value.
type Variables struct {
	gridTab
	// OnEdit asks for the editor of the script's variables.
	OnEdit func()
}

func newVariables() *Variables {
	v := &Variables{gridTab: newGridTab("Variables")}
	v.Tools = kit.NewButton("Edit", "edit", kit.Quiet, func() { v.OnEdit() })
	return v
}

// Variable is something that may stand inside ${...}.
type Variable struct {
	components.Variable
	Scope string
	Node  string // empty unless it is a component's
}

// VariablesOf lists a script's own variables, the built-in ones, and then those of its components.
func VariablesOf(s *script.Script, registry *components.Registry) (all []Variable) {
	for _, v := range s.Variables {
		if v.Name != "" {
			all = append(all, Variable{Variable: components.Variable{Name: v.Name, Type: v.Type, Help: v.Comment}, Scope: "Script"})
		}
	}

	for _, v := range resolve.BuiltInVariables() {
		all = append(all, Variable{Variable: v, Scope: "Built in"})
	}

	for _, node := range s.Nodes {
		if spec := registry.Spec(node.Type); spec != nil {
			for _, v := range spec.VariablesFor(node.Properties) {
				v.Name = node.ID + "." + v.Name
				all = append(all, Variable{Variable: v, Scope: "Component", Node: node.ID})
			}
		}
	}

	return all
}

// ShowInitial shows the values with which a run would start.
func (v *Variables) ShowInitial(declared []Variable, lookup template.Lookup) {
	values := map[string]record.Value{}
	for _, variable := range declared {
		if value, err := lookup(variable.Name); err == nil {
			values[variable.Name] = value
		}
	}
	v.show(declared, values)
	v.setNote("The values with which a run would start.")
}

// ShowRun shows the values in a run of the script that declares these variables.
func (v *Variables) ShowRun(declared []Variable, report runreport.Report) {
	values := map[string]record.Value{}
	maps.Copy(values, report.Variables)
	for id, node := range report.Nodes {
		for name, value := range node.Variables {
			values[id+"."+name] = value
		}
	}
	v.show(declared, values)
	v.setNote("")
}

func (v *Variables) show(declared []Variable, values map[string]record.Value) {
	var set, unset [][]kit.Cell
	for _, variable := range declared {
		value, known := values[variable.Name]
		row := []kit.Cell{code(variable.Name), code(value.Text), dim(variable.Type.String()), dim(variable.Scope), dim(variable.Help)}
		if !known || value.Null {
			row[1] = kit.Value(nil)
		}
		// Most component variables stay NULL unless something fails, and would bury the rest.
		if row[1].Style == kit.Null && variable.Node != "" {
			unset = append(unset, row)
		} else {
			set = append(set, row)
		}
	}

	v.grid.SetRows(kit.Headings("Variable", "Value", "Type", "Scope", "Description"), slices.Concat(set, unset), "")
}
