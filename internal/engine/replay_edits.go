package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// scriptEdits compares a script with an earlier version of itself.
type scriptEdits struct {
	now, then *plan.Plan
	version   *Version
	dir       string // where the earlier one's paths start
	// masked is the present script as a project would keep it, since the earlier one is so.
	masked *script.Script
	// variables match a use of one whose value has changed.
	variables []*regexp.Regexp
}

// editsSince compares the script of some rejects.
func (e *Engine) editsSince(version *Version, now *plan.Plan, group rejectGroup) (*scriptEdits, error) {
	earlier, dir, err := version.Engine.scriptOf(version.Script, group)
	if err != nil {
		return nil, err
	}

	edits := &scriptEdits{now: now, then: e.buildPlan(earlier, dir), version: version, dir: dir, masked: now.Script.Masked()}
	isGivenAnew := func(name string) bool {
		return group.Call == nil && e.Variables[name] != version.Engine.Variables[name]
	}
	for _, variable := range edits.masked.Variables {
		at := slices.IndexFunc(earlier.Variables, func(other script.Variable) bool { return other.Name == variable.Name })
		_, isKept := group.Variables[variable.Name]
		hasNewDefault := at < 0 || !isKept && !sameJSON(variable.Default, earlier.Variables[at].Default)
		if hasNewDefault || isGivenAnew(variable.Name) || edits.usesChangedVariable(variable.Default) && !isKept {
			edits.variables = append(edits.variables, regexp.MustCompile(`\$\{?`+regexp.QuoteMeta(variable.Name)+`([^\pL\pN_]|$)`))
		}
	}

	return edits, nil
}

func sameJSON(a, b json.RawMessage) bool {
	var first, second any
	_ = json.Unmarshal(a, &first) // nothing is null
	_ = json.Unmarshal(b, &second)
	return reflect.DeepEqual(first, second)
}

func (e *scriptEdits) usesChangedVariable(written json.RawMessage) bool {
	return slices.ContainsFunc(e.variables, func(use *regexp.Regexp) bool { return use.Match(written) })
}

// hasSame tells whether both versions run a node of one id and one type.
func (e *scriptEdits) hasSame(id string) bool {
	now, then := e.now.Node(id), e.then.Node(id)
	return now != nil && then != nil && now.Type == then.Type && !now.Disabled && !then.Disabled
}

// changedProperties returns the names of those that differ, for a node of which hasSame is true.
func (e *scriptEdits) changedProperties(id string) (names []string) {
	now, then := e.masked.Node(id).Properties, e.then.Node(id).Properties
	all := map[string]json.RawMessage{}
	maps.Copy(all, now)
	maps.Copy(all, then)
	for name := range all {
		if !sameJSON(now[name], then[name]) || e.usesChangedVariable(now[name]) {
			names = append(names, name)
		}
	}
	return names
}

// picksRows tells a property that only says which rows a source reads. A replay has its rows already.
func picksRows(node *plan.Node, name string) bool {
	if !node.Is(components.Source) || feedsReference(node) {
		return false
	}
	_, parsesAgain := node.Spec.New().(components.RejectParser)
	property := node.Spec.Property(name)
	return !parsesAgain || property != nil && (property.Kind == components.InputPath || property.IsDataConnection())
}

func feedsReference(source *plan.Node) bool {
	return slices.ContainsFunc(source.Downstream(), func(node *plan.Node) bool {
		return slices.ContainsFunc(node.Out, func(link *plan.Link) bool { return link.CarriesData() && !link.EndsInDataInlet() })
	})
}

// isEdited tells whether a node may do something else to a row than it did.
func (e *scriptEdits) isEdited(node *plan.Node) bool {
	if !e.hasSame(node.ID) || e.isRelinked(node) {
		return true
	}
	return slices.ContainsFunc(e.changedProperties(node.ID), func(name string) bool { return !picksRows(node, name) })
}

// isRelinked tells whether a node takes its rows from somewhere else than it did. A further link does not count.
func (e *scriptEdits) isRelinked(node *plan.Node) bool {
	then := e.then.Node(node.ID)
	return then == nil || slices.ContainsFunc(then.In, func(old *plan.Link) bool {
		isSame := func(link *plan.Link) bool { return link.Source() == old.Source() && link.ToPort == old.ToPort }
		return old.CarriesData() && !slices.ContainsFunc(node.In, isSame)
	})
}

// before returns the edited nodes that have a part in the rows which reach a node from a source, or from any if that is nil.
// The node itself is among them only if its rows come by another link.
func (e *scriptEdits) before(last, source *plan.Node) (edited []*plan.Node) {
	var parts []*plan.Node
	for _, node := range dataUpstream(last)[1:] {
		if source != nil && !source.Reaches(node) {
			continue
		}
		parts = append(parts, node)
		for _, link := range node.In {
			if link.CarriesData() && !link.EndsInDataInlet() {
				parts = append(parts, link.Sender.Upstream()...)
			}
		}
	}

	for _, node := range e.now.Nodes {
		if slices.Contains(parts, node) && e.isEdited(node) {
			edited = append(edited, node)
		}
	}

	if edited == nil && e.isRelinked(last) {
		return []*plan.Node{last}
	}

	return edited
}

// affects tells whether a node, or one that has a part in its rows, has been edited.
func (e *scriptEdits) affects(node *plan.Node) bool {
	return e.isEdited(node) || e.before(node, nil) != nil
}

// describe says what has been done to the nodes that before has returned, as in "map has been edited".
func (e *scriptEdits) describe(edited []*plan.Node) string {
	var changed, added, relinked []string
	for _, node := range edited {
		name := runreport.NodeName(node.ID)
		switch {
		case !e.hasSame(node.ID):
			added = append(added, name)
		case !node.Writes() && len(e.changedProperties(node.ID)) > 0:
			changed = append(changed, name)
		default:
			relinked = append(relinked, name)
		}
	}

	var parts []string
	if changed != nil {
		parts = append(parts, haveBeen(changed, "edited"))
	}
	if added != nil {
		parts = append(parts, haveBeen(added, "added"))
	}
	if parts == nil {
		parts = append(parts, haveBeen(relinked, "linked in another way"))
	}

	return listed(parts)
}

func haveBeen(names []string, done string) string {
	if len(names) == 1 {
		return names[0] + " has been " + done
	}
	return listed(names) + " have been " + done
}

// listed joins a few words as a sentence does.
func listed(words []string) string {
	const most = 6
	if len(words) > most {
		words = append(slices.Clip(words[:most-1]), fmt.Sprintf("%d more", len(words)-most+1))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// stageName returns the name that one of the present stages had.
func (e *scriptEdits) stageName(stage *plan.Stage) string {
	for _, node := range stage.Nodes {
		if then := e.then.Node(node.ID); then != nil && then.Stage != nil {
			return then.Stage.Name
		}
	}
	return stage.Name
}

// overEarlierInput returns the present script, with sources that read what they read then.
func (e *scriptEdits) overEarlierInput() *script.Script {
	s := e.now.Script.Clone()
	for _, node := range e.now.Nodes {
		if !e.hasSame(node.ID) {
			continue
		}
		for _, name := range e.changedProperties(node.ID) {
			if picksRows(node, name) {
				s.Node(node.ID).Set(name, e.then.Node(node.ID).Properties[name])
			}
		}
	}
	return s
}
