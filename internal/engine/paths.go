package engine

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/base/wildcard"
)

// This file has the rules that keep a run's outputs apart from its inputs, and from one another.
// Validation applies them to the paths that it can work out, and a run to each path as its stage starts.

// rejectsFlag stands in the place of a node, for the file of RunOptions.RejectsPath.
const rejectsFlag = "--rejects"

// savedPath is the part of a pathUse that a checkpoint keeps.
type savedPath struct {
	Place     string
	Name      string // as the script has it
	Dir       string `json:",omitempty"` // where Name starts, from the run's folder
	Store     string `json:",omitempty"` // Host.Store, if Name is a URL
	Writes    bool   `json:",omitempty"`
	ErrorData bool   `json:",omitempty"`
}

// pathUse is a file that a run writes, or a file, folder or wildcard that it reads.
type pathUse struct {
	savedPath
	dir      string // where Name starts
	property string
	file     fileid.ID
	// includes is nil unless it is an input that could find other files than the one that it names.
	includes func(path string) bool

	// The rest is nil for what no stage of this attempt uses.
	owner      *tally
	stage      *stage
	tx         *transaction
	conditions conditions // in validation only
}

func inStore(path string) bool { return strings.Contains(path, "://") }

// newPathUse looks at a path, which starts from dir if it is relative.
func newPathUse(saved savedPath, dir string) *pathUse {
	use := &pathUse{savedPath: saved, dir: dir}
	if inStore(saved.Name) {
		use.file = fileid.ID{Path: saved.Store + " " + saved.Name}
		if !saved.Writes {
			use.includes = objectsOf(use.file.Path)
		}
		return use
	}
	use.file = fileid.Of(joined(dir, saved.Name))
	if !saved.Writes {
		use.includes = filesOf(dir, saved.Name)
	}
	return use
}

func joined(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func objectsOf(pattern string) func(string) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if !wildcard.Has(pattern) {
		return nil
	}
	parsed := wildcard.Parse(pattern)
	return func(object string) bool {
		below, isBelow := strings.CutPrefix(object, parsed.Root)
		_, matches := parsed.Match(below)
		return isBelow && matches
	}
}

// filesOf lists folders only once there is an output to ask about.
func filesOf(dir, name string) func(string) bool {
	info, err := os.Stat(joined(dir, name))
	if err == nil && !info.IsDir() {
		return nil
	}
	if err != nil && wildcard.Has(name) {
		pattern := wildcard.Parse(filepath.ToSlash(name))
		reach := sync.OnceValue(func() wildcard.Reach { return pattern.Reach(joined(dir, pattern.Root)) })
		return func(file string) bool { return reach().Includes(file) }
	}
	// What is missing may yet become a folder.
	reach := sync.OnceValue(func() wildcard.Reach { return wildcard.Parse("**").Reach(joined(dir, name)) })
	return func(file string) bool { return !wildcard.IsCompanion(path.Base(file)) && reach().Includes(file) }
}

// pathIndex holds uses in the order in which they happen.
type pathIndex struct {
	all              []*pathUse
	writers, readers map[fileid.Key][]*pathUse
	outputs          []*pathUse
	patterns         []*pathUse // the first reader of each folder and wildcard
}

func (x *pathIndex) add(use *pathUse) {
	if x.all == nil {
		x.writers = map[fileid.Key][]*pathUse{}
		x.readers = map[fileid.Key][]*pathUse{}
	}
	x.all = append(x.all, use)
	byKey := x.readers
	if use.Writes {
		byKey = x.writers
		x.outputs = append(x.outputs, use)
	}
	if use.includes != nil && !x.hasPattern(use) {
		x.patterns = append(x.patterns, use)
	}
	for _, key := range use.file.Keys() {
		byKey[key] = append(byKey[key], use)
	}
}

func (x *pathIndex) hasPattern(use *pathUse) bool {
	for _, other := range x.readers[use.file.Keys()[0]] {
		if other.includes != nil {
			return true
		}
	}
	return false
}

func sameFile(byKey map[fileid.Key][]*pathUse, file fileid.ID) (uses []*pathUse) {
	for i, key := range file.Keys() {
		for _, use := range byKey[key] {
			foundAlready := i > 0 && use.file.Path == file.Path
			if !foundAlready && use.file.Same(file) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// pathConflict is why a use cannot follow an earlier one.
type pathConflict struct {
	earlier *pathUse
	// ofPattern says that a folder or a wildcard would find the output, in this run or in the next.
	ofPattern bool
	err       error
}

func (x *pathIndex) conflicts(use *pathUse) []pathConflict {
	if use.Writes {
		return x.conflictsOfOutput(use)
	}
	return x.conflictsOfInput(use)
}

func (x *pathIndex) conflictsOfOutput(output *pathUse) (found []pathConflict) {
	for _, other := range sameFile(x.writers, output.file) {
		found = append(found, pathConflict{earlier: other, err: errWrittenTwice(other, output)})
	}
	for _, input := range sameFile(x.readers, output.file) {
		found = append(found, pathConflict{earlier: input, err: errReplacesInput(output, input)})
	}
	for _, input := range x.patterns {
		if input.includes(output.file.Path) {
			found = append(found, pathConflict{earlier: input, ofPattern: true, err: errReadBack(output, input)})
		}
	}
	return found
}

// conflictsOfInput lets a later stage read what an earlier one wrote, but error data only by its name.
func (x *pathIndex) conflictsOfInput(input *pathUse) (found []pathConflict) {
	for _, output := range sameFile(x.writers, input.file) {
		if output.Place == rejectsFlag || output.stage != nil && output.stage == input.stage {
			found = append(found, pathConflict{earlier: output, err: errReplacesInput(output, input)})
		}
	}
	if input.includes == nil {
		return found
	}
	for _, output := range x.outputs {
		uncommitted := output.tx != nil && output.tx == input.tx
		if !output.ErrorData && !uncommitted || !input.includes(output.file.Path) {
			continue
		}
		err := errReadBack(output, input)
		if !output.ErrorData && output.stage != input.stage {
			err = errcode.OutputConflict.Errorf("%s writes %s, which is not in place for %s to find until the script's transaction commits; "+
				"have %s read the file by its name, or set transaction to stage", output.Place, output.Name, input.Name, input.Place)
		}
		found = append(found, pathConflict{earlier: output, ofPattern: true, err: err})
	}
	return found
}

// conflictKind blames the flag where it is to blame, so that its caller knows not to write the file.
func conflictKind(output *pathUse) *errcode.Kind {
	if output.Place == rejectsFlag {
		return errcode.WrongUsage
	}
	return errcode.OutputConflict
}

func errWrittenTwice(first, second *pathUse) error {
	switch first.Place {
	case rejectsFlag:
		return conflictKind(first).Errorf("%s and %s both write %s; give each a path of its own", first.Place, second.Place, second.Name)
	case second.Place:
		return errcode.OutputConflict.Errorf("an earlier call has written %s, and its rows would be lost; put a variable in the path, so that each call has a file of its own", second.Name)
	}
	return errcode.OutputConflict.Errorf("%s also writes %s, and its rows would be lost; give each a path of its own, or join their rows with a Union", first.Place, second.Name)
}

func errReplacesInput(output, input *pathUse) error {
	return conflictKind(output).Errorf("%s would replace %s, which %s reads; write to another path", output.Place, output.Name, input.Place)
}

func errReadBack(output, input *pathUse) error {
	return conflictKind(output).Errorf("%s writes %s, which %s would then find in %s and read as input; write to another folder, or narrow the wildcard",
		output.Place, output.Name, input.Place, input.Name)
}
