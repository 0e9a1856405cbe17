package errordata

import (
	"cmp"
	"encoding/json"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/formats/locale"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// sourceSpelling is how the file that a reject came from writes one column. Zero values are not known.
type sourceSpelling struct {
	mark  byte
	order locale.DateOrder
	// hasSemicolons says that they part its fields, which hints at decimal commas.
	hasSemicolons bool
	// isReadAgain says that the source itself will read a fix, and readsCommas that it will expect a decimal comma.
	isReadAgain, readsCommas bool
	// hasFormat says that the column has a format of its own, and hasSetOrder that the script gives the order of dates.
	hasFormat, hasSetOrder bool
}

// storedLayout is the part of Read file's layout that tells about spellings. Projects store it, so its names do not change.
type storedLayout struct {
	Habits    map[int]locale.Conventions
	Delimited struct{ Delimiter string }
}

// readProperties are those of Read file that settle spellings.
type readProperties struct {
	DateOrder   locale.DateOrder `json:"date_order"`
	DecimalMark string           `json:"decimal_mark"`
	Columns     []struct {
		Name   string `json:"name"`
		Format string `json:"format"`
	} `json:"columns"`
}

// sourceFile is what a run has kept about a file that it read.
type sourceFile struct {
	columns    record.Schema
	layout     storedLayout
	properties readProperties
}

type sourceFileKey struct {
	context      int64
	file, layout string
}

// spellingOf returns how a reject's source writes a field.
func (f *fixer) spellingOf(reject projectstore.Reject, field string) (sourceSpelling, error) {
	key := sourceFileKey{context: reject.ContextID, file: reject.File, layout: reject.Layout}
	if f.files[key] == nil {
		file, err := f.loadSourceFile(reject)
		if err != nil {
			return sourceSpelling{}, err
		}
		f.files[key] = &file
	}

	spelling := f.files[key].spellingOf(field)
	spelling.isReadAgain = reject.Layout != ""
	return spelling, nil
}

func (f *fixer) loadSourceFile(reject projectstore.Reject) (file sourceFile, err error) {
	shared, err := f.contextOf(reject)
	if err != nil {
		return file, err
	}

	source, layout := shared.Node, reject.Layout
	file.columns = shared.Schema
	if layout == "" {
		load := func(key string) ([]byte, error) { return f.manager.project.Runs.Stage(f.runID, key) }
		checkpoint, err := history.LoadCheckpoint(load, shared.Stage)
		if checkpoint == nil {
			return file, err
		}

		source = shared.Source
		file.columns = checkpoint.Sources[source].Schema
		layout, _ = checkpoint.Sources[source].Layout(reject.File)
	}

	_ = json.Unmarshal([]byte(layout), &file.layout) // another source's layout tells nothing
	if shared.NodePrefix != "" {
		// A called script is not kept with the run, and its properties may overrule what the values show.
		file.layout.Habits = withoutOrders(file.layout.Habits)
		return file, nil
	}

	file.properties, err = f.propertiesOf(source)
	return file, err
}

func withoutOrders(habits map[int]locale.Conventions) map[int]locale.Conventions {
	for column, conventions := range habits {
		conventions.Order = ""
		habits[column] = conventions
	}
	return habits
}

func (f *fixer) propertiesOf(source string) (properties readProperties, err error) {
	if f.script == nil {
		run, err := f.manager.project.Runs.Get(f.runID)
		if err != nil {
			return properties, err
		}
		f.script, err = script.Parse(run.Document)
		if err != nil {
			return properties, err
		}
	}

	if node := f.script.Node(source); node != nil {
		encoded, _ := json.Marshal(node.Properties) // they were JSON
		_ = json.Unmarshal(encoded, &properties)    // one of another shape tells nothing
	}

	return properties, nil
}

var markByName = map[string]byte{".": '.', ",": ',', "1,234.5": '.', "1.234,5": ','}

// spellingOf goes by the script, then by the column's values, and then by the file's other columns.
func (s *sourceFile) spellingOf(field string) sourceSpelling {
	var format string
	at := s.columns.Index(field)
	for _, column := range s.properties.Columns {
		if at >= 0 && s.columns.Index(column.Name) == at {
			format = column.Format
		}
	}

	own := s.layout.Habits[at]
	shared := sharedConventions(s.layout.Habits)
	mark := cmp.Or(markByName[format], markByName[s.properties.DecimalMark], own.Mark)
	spelling := sourceSpelling{
		mark:          cmp.Or(mark, shared.Mark),
		hasSemicolons: s.layout.Delimited.Delimiter == ";",
		readsCommas:   mark == ',' && !own.MixedMarks,
		hasFormat:     format != "",
	}

	switch set := s.properties.DateOrder; {
	case format != "":
		spelling.order = map[byte]locale.DateOrder{'D': dayFirst, 'M': monthFirst}[strings.ToUpper(format)[0]]
	case set == dayFirst, set == monthFirst:
		spelling.order = set
		spelling.hasSetOrder = true
	case !own.MixedOrders:
		spelling.order = cmp.Or(own.Order, shared.Order)
	}

	return spelling
}

// sharedConventions returns the mark and the order on which no two columns disagree.
func sharedConventions(habits map[int]locale.Conventions) locale.Conventions {
	marks, orders := votes[byte]{}, votes[locale.DateOrder]{}
	for _, column := range habits {
		marks.add(column.Mark)
		orders.add(column.Order)
	}
	return locale.Conventions{Mark: marks.only(), Order: orders.only()}
}

// votes is a set of opinions, in which the zero value is none.
type votes[T comparable] map[T]bool

func (v votes[T]) add(vote T) {
	var none T
	if vote != none {
		v[vote] = true
	}
}

// only returns the zero value unless all agree.
func (v votes[T]) only() (vote T) {
	if len(v) == 1 {
		for vote = range v {
			break
		}
	}
	return vote
}
