package paths

import (
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
)

// Index holds uses in the order in which they happen. The zero value is empty.
type Index struct {
	All     []*Use
	Outputs []*Use

	writers, readers map[fileid.Key][]*Use
	patterns         []*Use // the first reader of each folder and wildcard
}

// Add adds a use, whether or not it conflicts with others.
func (x *Index) Add(use *Use) {
	if x.All == nil {
		x.writers = map[fileid.Key][]*Use{}
		x.readers = map[fileid.Key][]*Use{}
	}

	x.All = append(x.All, use)
	if use.includes != nil && !x.hasPattern(use) {
		x.patterns = append(x.patterns, use)
	}

	byKey := x.readers
	if use.Writes {
		byKey = x.writers
		x.Outputs = append(x.Outputs, use)
	}

	for _, key := range use.File.Keys() {
		byKey[key] = append(byKey[key], use)
	}
}

func (x *Index) hasPattern(use *Use) bool {
	return slices.ContainsFunc(x.readers[use.File.Keys()[0]], func(other *Use) bool { return other.includes != nil })
}

// WritersOf returns the uses that write a local file, under any of its names.
func (x *Index) WritersOf(path string) []*Use {
	if len(x.Outputs) == 0 {
		return nil
	}
	return sameFile(x.writers, fileid.Of(path))
}

func sameFile(byKey map[fileid.Key][]*Use, file fileid.ID) (uses []*Use) {
	for i, key := range file.Keys() {
		for _, use := range byKey[key] {
			foundAlready := i > 0 && use.File.Path == file.Path
			if !foundAlready && use.File.Same(file) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// Conflict is why a use cannot follow an earlier one.
type Conflict struct {
	Earlier *Use
	// OfPattern says that a folder or a wildcard would find the output, in this run or in the next.
	OfPattern bool
	Err       error
}

// Conflicts returns those of a use that comes after all the others.
func (x *Index) Conflicts(use *Use) []Conflict {
	if use.Writes {
		return x.conflictsOfOutput(use)
	}
	return x.conflictsOfInput(use)
}

func (x *Index) conflictsOfOutput(output *Use) (found []Conflict) {
	for _, other := range sameFile(x.writers, output.File) {
		if !output.sharesWorkbook(other) {
			found = append(found, Conflict{Earlier: other, Err: errWrittenTwice(other, output)})
		}
	}
	for _, input := range sameFile(x.readers, output.File) {
		found = append(found, Conflict{Earlier: input, Err: errReplacesInput(output, input)})
	}
	for _, input := range x.patterns {
		if input.includes(output.File.Path) {
			found = append(found, Conflict{Earlier: input, OfPattern: true, Err: errReadBack(output, input)})
		}
	}
	return found
}

// conflictsOfInput lets a later stage read what an earlier one wrote, but error data only by its name.
func (x *Index) conflictsOfInput(input *Use) (found []Conflict) {
	for _, output := range sameFile(x.writers, input.File) {
		isOfSameStage := output.Stage != "" && output.Stage == input.Stage
		if output.User == RejectsFlag || isOfSameStage {
			found = append(found, Conflict{Earlier: output, Err: errReplacesInput(output, input)})
		}
	}

	if input.includes == nil {
		return found
	}

	for _, output := range x.Outputs {
		isUncommitted := output.Transaction != 0 && output.Transaction == input.Transaction
		if !output.ErrorData && !isUncommitted || !input.includes(output.File.Path) {
			continue
		}
		err := errReadBack(output, input)
		if !output.ErrorData && output.Stage != input.Stage {
			err = errNotYetInPlace(output, input)
		}
		found = append(found, Conflict{Earlier: output, OfPattern: true, Err: err})
	}

	return found
}

// conflictKind blames the flag where it is to blame, so that its caller knows not to write the file.
func conflictKind(output *Use) *errcode.Kind {
	if output.User == RejectsFlag {
		return errcode.WrongUsage
	}
	return errcode.OutputConflict
}

func errWrittenTwice(first, second *Use) error {
	if first.Sheet != "" && strings.EqualFold(first.Sheet, second.Sheet) {
		return errSheetWrittenTwice(first, second)
	}

	switch first.User {
	case RejectsFlag:
		return conflictKind(first).Errorf("%s and %s both write %s; give each a path of its own", first.userName(), second.userName(),
			second.Name)
	case second.User:
		return errcode.OutputConflict.Errorf("an earlier call has written %s, and its rows would be lost; "+
			"put a variable in the path, so that each call has a file of its own", second.Name)
	}
	return errcode.OutputConflict.Errorf("%s also writes %s, and its rows would be lost; "+
		"give each a path of its own, or join their rows with a Union", first.userName(), second.Name)
}

func errSheetWrittenTwice(first, second *Use) error {
	if first.User == second.User {
		return errcode.OutputConflict.Errorf("an earlier call has written the sheet %q of %s, and its rows would be lost; "+
			"put a variable in sheet or in the path, so that each call has a sheet of its own", first.Sheet, second.Name)
	}
	return errcode.OutputConflict.Errorf("%s also writes the sheet %q of %s, and its rows would be lost; "+
		"give each a sheet of its own, or join their rows with a Union", first.userName(), first.Sheet, second.Name)
}

func errReplacesInput(output, input *Use) error {
	return conflictKind(output).Errorf("%s would replace %s, which %s reads; write to another path", output.userName(), output.Name,
		input.userName())
}

func errReadBack(output, input *Use) error {
	return conflictKind(output).Errorf("%s writes %s, which %s would then find in %s and read as input; "+
		"write to another folder, or narrow the wildcard", output.userName(), output.Name, input.userName(), input.Name)
}

func errNotYetInPlace(output, input *Use) error {
	return errcode.OutputConflict.Errorf("%s writes %s, which is not in place for %s to find until the script's transaction commits; "+
		"have %s read the file by its name, or set transaction to stage", output.userName(), output.Name, input.Name, input.userName())
}
