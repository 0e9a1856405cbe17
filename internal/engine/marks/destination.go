package marks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// destination is where a target's rows go, as far as that is known before its stage has begun.
type destination struct {
	watermark.Dataset
	write *components.TableWrite // nil unless it is a table
	file  string                 // the path in this run, if it is a file
	store string                 // the connection by which that is reached, if any
	// action is the target, if it is a builtinapi.AtomicAction.
	action *plan.Node
	// isDated says that a variable has put a date in the name of the file or the table.
	isDated bool
	// isSplit says that the rows go to many files, whose names are made from that of file.
	isSplit bool

	consumers []watermark.Consumer // of its rows, if it holds only new ones
	around    lookahead.Nodes
}

// nameDigest stands for the file or the table of this run. It is empty for any other target.
func (d destination) nameDigest() string {
	switch {
	case d.write != nil:
		return watermark.Digest(strings.ToLower(d.write.Table.Name))
	case d.file != "":
		return watermark.Digest(d.file)
	}
	return ""
}

// keepsRows tells whether the rows of one run are still there after the next.
func (d destination) keepsRows() bool { return d.write != nil && !d.write.OnlyNewRows }

// isIntermediate tells whether the rows may be there only for later steps. SQL that deletes some of a table's rows is a sign of that.
func (d destination) isIntermediate() bool {
	if !d.keepsRows() {
		return true
	}
	isRead := slices.ContainsFunc(d.consumers, func(consumer watermark.Consumer) bool { return consumer.Reads })
	return isRead && slices.ContainsFunc(d.around, func(other lookahead.Node) bool {
		return !other.Disabled && sqltext.Deletes(other.SQL, d.write.Table)
	})
}

// dateInName finds 20260131, 2026-01-31_0230, 2026/01 and 31.01.2026.
var dateInName = regexp.MustCompile(
	`20\d\d(?:(?:0[1-9]|1[0-2])[0-3]\d|[-_./](?:0[1-9]|1[0-2])(?:[-_./][0-3]\d)?)` + // the year comes first
		`(?:[-_ T]?[0-2]\d(?:[-_.:]?[0-5]\d){1,2}Z?)?` + // and a time may follow
		`|[0-3]\d[-_.][0-3]\d[-_.]20\d\d`) // or the year comes last

func undated(name string) string { return dateInName.ReplaceAllString(name, "DATE") }

func hasMoreDates(resolved string, written json.RawMessage) bool {
	return len(dateInName.FindAllString(resolved, -1)) > len(dateInName.FindAll(written, -1))
}

// undatedLookup gives every variable that tells when a run was made the same value each time.
func (s *Script) undatedLookup(name string) (record.Value, error) {
	value, err := s.Scope.Lookup(name)
	kind := value.Type.Kind
	switch {
	case kind == record.Date, kind == record.Timestamp:
		return record.ParseValue("2000-01-01", value.Type)
	case kind == record.TimestampTZ:
		return record.ParseValue("2000-01-01T00:00:00Z", value.Type)
	case name == "run_id", strings.Contains(name, ".") && kind == record.Integer:
		return record.IntValue(0), nil
	}
	return value, err
}

// destinationOf describes a target, which may be in a later stage than the source.
func (s *source) destinationOf(ctx context.Context, target *plan.Node) (destination, error) {
	around := s.script.Around(target.Stage)
	own := s.script.TableWrite(target)
	if own == nil {
		to := s.script.fileDestination(target)
		to.consumers = around.ConsumersOf(target, nil)
		return to, s.script.checkFileTarget(target, to)
	}

	write := around.WithEmptying(*own)
	if write.Connection == "" || write.Table.Name == "" {
		return destination{}, invalid(
			"the table of %s must be known before the rows are read; set its variables in an earlier stage", runreport.NodeName(target.ID))
	}

	err := s.UseSession(ctx, write.Connection, func(session connectors.Session) (err error) {
		write.Found, err = session.Describe(ctx, write.Table)
		return err
	})
	if err != nil {
		return destination{}, err
	}
	if write.Key != nil && len(write.Key) == 0 && write.Found != nil {
		write.Key = append(write.Key, write.Found.Key...)
	}

	to := destination{Dataset: s.run.Opener.LocateWrite(write), write: &write, around: around}
	to.consumers = around.ConsumersOf(target, &write)
	for _, property := range target.Spec.Properties {
		if property.Kind == components.TableName && property.Required {
			to.isDated = hasMoreDates(write.Table.Name, target.Properties[property.Name])
		}
	}

	if to.isDated && write.OnlyNewRows {
		to.Name = undated(to.Name)
	}

	return to, nil
}

// fileDestination describes a target that is no table.
func (s *Script) fileDestination(target *plan.Node) destination {
	to := destination{Dataset: s.locateFile(target), isSplit: s.FileOutput(target).IsSplit}
	if IsAtomicAction(target) {
		to.action = target
	}

	resolved, _ := s.ResolverWith(s.Scope.Lookup).Object(target.Spec.Properties, target.Properties) // its own stage reports a fault
	for _, property := range target.Spec.Properties {
		text := resolve.String(resolved[property.Name]) // one that is not set, or not known yet, is empty
		if property.IsDataConnection() && text != "" {
			to.store = text
		}
		if isOutputPath(property) {
			to.file = text
			to.isDated = hasMoreDates(text, target.Properties[property.Name])
		}
	}

	if to.file == paths.StandardStream {
		to.file = ""
	} else if to.file != "" && !paths.InStore(to.file) {
		to.file = paths.Join(s.Dir, to.file)
	}

	return to
}

func isOutputPath(property components.Property) bool {
	return property.Kind == components.OutputPath && property.Required
}

// locateFile knows a file by its path without any date, and any other target by its type and caption.
// A variable in the path stands for whatever each night's run is given, unless a calling script gives it.
func (s *Script) locateFile(target *plan.Node) (dataset watermark.Dataset) {
	resolved, _ := s.ResolverWith(s.undatedLookup).Object(target.Spec.Properties, target.Properties) // its own stage reports a fault
	for _, property := range target.Spec.Properties {
		text := resolve.String(resolved[property.Name])
		if property.IsDataConnection() && text != "" {
			dataset.Location = s.Run.Opener.Location(text)
		}
		if !isOutputPath(property) {
			continue
		}
		dataset.Name = text
		if written := target.Properties[property.Name]; bytes.Contains(written, []byte("${")) && s.Caller == nil {
			dataset.Name = cmp.Or(resolve.String(written), string(written)) // an expression stays as it is written
			_, dataset.Schema = s.Run.Project.Identity()
		}
	}

	if IsAtomicAction(target) {
		return s.locateAction(target, dataset.Location, resolve.String(resolved[target.Spec.Caption]))
	}

	if dataset.Name == "" {
		dataset.Name = target.Type + " " + resolve.String(resolved[target.Spec.Caption])
	} else if !paths.InStore(dataset.Name) && dataset.Name != paths.StandardStream {
		dataset.Name = s.Run.Host.FileAddress(paths.Join(s.Dir, dataset.Name))
	}

	dataset.Name = undated(dataset.Name)
	return dataset
}
