package testcase

import (
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/resolve"
)

// This file keeps a test from reading an old file where the real run would have written a new one.

// writtenPlace is a file or a folder that a node would have written to.
type writtenPlace struct {
	node string
	path string // absolute; if empty, it could be any
}

func (w writtenPlace) isReadBy(input *paths.Use) bool {
	if w.path == "" {
		return true
	}
	place := paths.NewPlace(history.Path{Name: w.path}, "")
	return input.Covers(place) || strings.HasPrefix(input.File.Path, place.File.Path+string(filepath.Separator))
}

func (s *standIn) noteWrittenPlaces(node components.Node) {
	var places []writtenPlace
	if _, runsCommand := s.original.New().(builtinapi.CommandRunner); runsCommand {
		places = append(places, writtenPlace{node: s.path})
	}
	for _, path := range s.outputPaths(node) {
		if !paths.InStore(path) {
			places = append(places, writtenPlace{node: s.path, path: node.Path(path)})
		}
	}

	s.outcome.mu.Lock()
	defer s.outcome.mu.Unlock()
	s.outcome.written = append(s.outcome.written, places...)
}

// outputPaths gives split files as their folder.
func (s *standIn) outputPaths(node components.Node) (outputs []string) {
	outputs = resolve.StringsOfKind(components.OutputPath, s.original.Properties, s.properties())
	if user, ok := s.originalStep().(builtinapi.PathUser); ok && s.original.Role == components.Target && s.taken != nil {
		for _, use := range user.Paths(node) {
			if fixed, _, _ := strings.Cut(use.Path, "{"); use.IsSplit && !paths.InStore(fixed) {
				outputs = append(outputs, filepath.Dir(fixed))
			}
		}
	}
	return outputs
}

// checkNotWritten is for a Read file that is to read its own files.
func (s *standIn) checkNotWritten(node components.Node) error {
	s.outcome.mu.Lock()
	written := slices.Clone(s.outcome.written)
	s.outcome.mu.Unlock()

	for _, use := range s.originalStep().(builtinapi.PathUser).Paths(node) {
		input := paths.NewUse(history.Path{Name: use.Path}, node.Path("."))
		if at := slices.IndexFunc(written, func(w writtenPlace) bool { return w.isReadBy(input) }); at >= 0 {
			return invalid(`%s reads %s, which %s may write first, and a test writes nothing; `+
				`give it rows, as in "given": {%[1]q: "rows.csv"}`,
				s.path, use.Path, written[at].node)
		}
	}
	return nil
}
