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
	// Writers are the nodes that must have committed before a file counts as loaded.
	Writers []*plan.Node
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
		return callsScript || removesFiles(node) || slices.ContainsFunc(node.Out, (*plan.Link).IsFiles)
	})
}

func removesFiles(node *plan.Node) bool {
	if !node.Is(components.Action) || node.Disabled {
		return false
	}
	_, isRemover := node.Spec.New().(builtinapi.FileRemover)
	return isRemover
}

// ArchivingOf looks at the stages after a source, and at those of its script's callers.
func ArchivingOf(script *lookahead.Script, source *plan.Node, api components.Node) Archiving {
	var a Archiving
	var archivers []*plan.Stage
	for _, link := range source.Out {
		if link.IsFiles() {
			a.All = true
			archivers = append(archivers, link.Receiver.Stage)
		}
	}

	after := source.Stage
	for depth := 0; script != nil; depth++ {
		for _, node := range script.Plan.Nodes {
			if !removesFiles(node) || node.Stage.Position <= after.Position {
				continue
			}
			for _, use := range pathsRemovedBy(script, node, api) {
				a.Patterns = append(a.Patterns, Pattern{use, depth})
			}
			if depth == 0 {
				archivers = append(archivers, node.Stage)
			}
		}
		script, after = script.Caller, script.CallerStage
	}

	a.Writers = writersBefore(archivers, source)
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

// writersBefore returns the targets of a source's rows, and the nodes that write data between its stage and an archiver's.
// The second kind may use the rows by way of a table, as SQL that merges a work table does.
func writersBefore(archivers []*plan.Stage, source *plan.Node) (writers []*plan.Node) {
	for _, node := range source.Downstream() {
		if node.Writes() {
			writers = append(writers, node)
		}
	}

	for _, archiver := range archivers {
		for _, stage := range archiver.Ancestors() {
			if !slices.Contains(stage.Ancestors(), source.Stage) || slices.ContainsFunc(stage.Nodes, (*plan.Node).OffersFiles) {
				continue
			}
			for _, node := range stage.Nodes {
				if node.WritesData() && !slices.Contains(writers, node) && !node.TakesReports() {
					writers = append(writers, node)
				}
			}
		}
	}

	return writers
}
