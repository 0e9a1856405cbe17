package inputfiles

import (
	"slices"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
)

// Archiving is what the later stages will do with the files of one source, as far as that is known before they run.
type Archiving struct {
	// All says that the source's files outlet is linked. Otherwise the files that lie in Patterns will be taken away.
	All      bool
	Patterns []Pattern
	Writers  []Writer
}

// Pattern is a path of a script, which is one of the source's callers if Depth is above 0.
type Pattern struct {
	builtinapi.PathUse
	Depth int
}

// NeedsOffers tells whether a script may take files away, by itself or through one that it calls.
func NeedsOffers(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(node *plan.Node) bool {
		callsScript := node.HasProperty(func(p components.Property) bool { return p.Kind == components.ScriptName })
		return callsScript || node.RemovesFiles() || slices.ContainsFunc(node.Out, (*plan.Link).IsFiles)
	})
}

// ArchivingOf looks at the stages after a source, and at those of its script's callers. locate returns where a connection leads.
func ArchivingOf(script *lookahead.Script, source *plan.Node, api components.Node, locate func(connection string) string) Archiving {
	a := Archiving{All: slices.ContainsFunc(source.Out, (*plan.Link).IsFiles), Writers: writersOf(script, source, locate)}
	after := source.Stage
	for depth := 0; script != nil; depth++ {
		for _, node := range script.Plan.Nodes {
			if !node.RemovesFiles() || node.Stage.Position <= after.Position {
				continue
			}
			for _, use := range pathsRemovedBy(script, node, api) {
				a.Patterns = append(a.Patterns, Pattern{use, depth})
			}
		}
		script, after = script.Caller, script.CallerStage
	}

	return a
}

// pathsRemovedBy returns a remover's own path, and those of the nodes whose rows name its files.
func pathsRemovedBy(script *lookahead.Script, remover *plan.Node, api components.Node) (uses []builtinapi.PathUse) {
	for _, node := range remover.Upstream() {
		switch step := script.Step(node).(type) {
		case builtinapi.FileRemover:
			uses = append(uses, step.Removes())
		case builtinapi.FileLister:
			uses = append(uses, step.Lists())
		}

		for _, link := range node.In {
			if reader, ok := script.Step(link.Sender).(builtinapi.PathUser); ok && link.IsFiles() {
				uses = append(uses, reader.Paths(api)...)
			}
		}
	}

	return slices.DeleteFunc(uses, func(use builtinapi.PathUse) bool { return use.Path == "" || use.Writes })
}
