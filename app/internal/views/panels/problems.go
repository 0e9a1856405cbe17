package panels

import (
	"slices"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
)

// Problems lists what is wrong with the script. Picking one goes to its field.
type Problems struct {
	gridTab
	OnValidate func()
	OnPick     func(runreport.Problem)

	problems []runreport.Problem
}

func newProblems() *Problems {
	p := &Problems{gridTab: newGridTab("Problems")}
	p.grid.WrapsLast = true
	p.grid.OnSelect = func(row int) { p.OnPick(p.problems[row]) }
	p.Tools = kit.NewButton("Validate", "validate", kit.Quiet, func() { p.OnValidate() })
	return p
}

// ShowProblems lists errors and then warnings, and counts them on the tab.
func (p *Panels) ShowProblems(problems []runreport.Problem, names labels.Names) {
	warnings := slices.DeleteFunc(slices.Clone(problems), func(p runreport.Problem) bool { return !p.Warning })
	errs := slices.DeleteFunc(slices.Clone(problems), func(p runreport.Problem) bool { return p.Warning })
	p.Problems.problems = slices.Concat(errs, warnings)
	var rows [][]kit.Cell
	for _, problem := range p.Problems.problems {
		severity := errorCell
		if problem.Warning {
			severity = warningCell
		}
		described := names.Describe(problem)
		rows = append(rows,
			[]kit.Cell{severity, plain(names.Title(problem.Node)), dim(described.Place), plain(kit.Sentence(described.Text))})
	}

	p.Problems.grid.SetRows(kit.Headings("Severity", "Component", "Field", "Problem"), rows,
		"No problems found. Validate also compares the script with its tables.")
	color := draw.Amber
	if len(errs) > 0 {
		color = draw.Red
	}

	p.count(&p.Problems.Tab, int64(len(problems)), color)
}
