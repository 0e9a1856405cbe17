package marks

import (
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
	"stevedore/internal/expr/template"
	"stevedore/internal/incremental/watermark"
)

// IsAtomicAction tells a node, such as Execute SQL, that is a builtinapi.AtomicAction.
func IsAtomicAction(node *plan.Node) bool {
	if !node.Is(components.Action) {
		return false
	}
	_, isAtomic := node.Spec.New().(builtinapi.AtomicAction)
	return isAtomic
}

// locateAction names what an atomic action's mark belongs to: its SQL on its database or, with no SQL, the node itself.
func (s *Script) locateAction(action *plan.Node, database watermark.Location, sql string) watermark.Dataset {
	if sql == "" {
		scriptName, _ := s.Run.Project.Identity()
		return watermark.Dataset{Schema: scriptName, Name: action.Type + " " + action.ID}
	}

	// A variable that is a name or a piece of SQL may send the rows to another table.
	words := strings.Fields(sql)
	parts, _ := template.Parse(sql) // its own stage reports a bad reference
	for _, part := range parts {
		if part.Style != template.AsValue {
			value, _ := s.undatedLookup(part.Name)
			words = append(words, value.Text)
		}
	}

	text := undated(s.Run.Secrets.Redact(strings.Join(words, " ")))
	return watermark.Dataset{Location: database, Name: fmt.Sprintf("%s %.40s (%.8s)", action.Type, text, watermark.Digest(text))}
}

// findEditedAction looks for the mark of SQL that the script no longer has, since the action's may be that SQL after an edit.
func (d doubts) findEditedAction(own watermark.Feed, to destination) (match watermark.Match, err error) {
	if to.action == nil || to.store == "" || d.request.OnChange == watermark.NewMark {
		return match, nil
	}

	stored, err := d.run.Project.MarksOfScript()
	if err != nil {
		return match, err
	}

	var editedRun int64
	for _, mark := range slices.Backward(stored) {
		old, err := DecodeFeed(mark)
		if err != nil {
			return match, err
		}

		isOfSameKind := strings.HasPrefix(old.Target.Name, to.action.Type+" ") && old.Target.Location.Is(to.Location)
		switch {
		case !isOfSameKind || !own.HasRowsOf(old):
		case old.Target.Is(own.Target) && mark.Run >= editedRun: // no other SQL has had rows since this one did
			return watermark.Match{}, nil
		case match.Similar == nil && mark.Commit == nil && !d.script.hasAction(old.Target):
			match = watermark.Match{Similar: &old, Difference: "the SQL has changed since " + old.Target.Name + " got them"}
			editedRun = mark.Run
		}
	}

	return match, nil
}

// hasAction tells whether a mark's target is one of the script's atomic actions, even a disabled one.
func (s *Script) hasAction(target watermark.Dataset) bool {
	return slices.ContainsFunc(s.Plan.Nodes, func(node *plan.Node) bool { return IsAtomicAction(node) && s.locateFile(node).Is(target) })
}
