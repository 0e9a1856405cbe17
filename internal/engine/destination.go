package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script/template"
)

// This file works out what a node writes to, before its stage has begun.

// foresee makes a node's step from those of its properties that can be resolved by now.
func (v *vertex) foresee(r resolver) (components.Step, properties) {
	resolved, _ := r.object(v.spec.Properties, v.Properties) // its own stage reports what is wrong
	step := v.spec.New()
	settings, _ := json.Marshal(resolved) // each value is JSON already
	_ = json.Unmarshal(settings, step)
	return step, resolved
}

// destination is where a target's rows go.
type destination struct {
	watermark.End
	write *components.TableWrite // nil unless it is a table
	file  string                 // the path in this run, if it is a file
	store string                 // the connection by which that is reached, if any
	// isDated says that a variable has put a date in the name of the file or the table.
	isDated bool
	users   []watermark.User // of its rows, if it holds only new ones
	around  []neighbour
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

func hasMoreDates(resolved string, written json.RawMessage) bool {
	return len(dateInName.FindAllString(resolved, -1)) > len(dateInName.FindAll(written, -1))
}

func undated(name string) string { return dateInName.ReplaceAllString(name, "DATE") }

// keepsRows tells whether the rows of one run are still there after the next.
func (d destination) keepsRows() bool { return d.write != nil && !d.write.OnlyNewRows }

func (n *node) tableEnd(connection string, table connectors.TableName) watermark.End {
	end := watermark.End{Location: n.Location(connection), Schema: table.Schema, Name: table.Name}
	if kind, err := n.execution.run.engine.Host.ConnectionKind(connection); err == nil && n.execution.run.engine.Host.Driver(kind).File {
		end.Schema = "" // a file is one schema
	}
	return end
}

func (n *node) writeEnd(write components.TableWrite) watermark.End {
	if write.Found != nil {
		return n.tableEnd(write.Connection, write.Found.Name)
	}
	return n.tableEnd(write.Connection, write.Table)
}

// destinationOf describes a target of the node, which may be in a later stage.
func (n *node) destinationOf(ctx context.Context, target *vertex) (destination, error) {
	write := n.foreseenWrite(target)
	around := n.execution.neighbours(target.stage)
	if write == nil {
		to := n.otherDestination(target)
		to.users = usersOf(target, nil, around)
		return to, nil
	}
	*write = withEmptying(*write, around)
	if write.Connection == "" || write.Table.Name == "" {
		return destination{}, invalid("the table of %s must be known before the rows are read; set its variables in an earlier stage", target.ID)
	}
	err := n.UseSession(ctx, write.Connection, func(session connectors.Session) (err error) {
		write.Found, err = session.Describe(ctx, write.Table)
		return err
	})
	if write.Key != nil && len(write.Key) == 0 && write.Found != nil {
		write.Key = append(write.Key, write.Found.Key...)
	}
	to := destination{End: n.writeEnd(*write), write: write, users: usersOf(target, write, around), around: around}
	for _, property := range target.spec.Properties {
		if property.Kind == components.TableName && property.Required {
			to.isDated = hasMoreDates(write.Table.Name, target.Properties[property.Name])
		}
	}
	if to.isDated && write.OnlyNewRows {
		to.Name = undated(to.Name)
	}
	return to, err
}

func (n *node) resolverBy(lookup template.Lookup) resolver {
	x := n.execution
	return resolver{lookup: lookup, designing: true, checkConnection: x.run.engine.checkConnection, declared: x.plan.declares}
}

// foreseenWrite returns nil unless the target fills one table.
func (n *node) foreseenWrite(target *vertex) *components.TableWrite {
	step, _ := target.foresee(n.resolverBy(n.execution.scope.lookup))
	if writer, isTable := step.(components.TableWriter); isTable {
		return new(writer.TableWrite())
	}
	return nil
}

func (n *node) otherDestination(target *vertex) destination {
	to := destination{End: n.otherEnd(target, n.resolverBy(n.undatedLookup))}
	_, resolved := target.foresee(n.resolverBy(n.execution.scope.lookup))
	for _, property := range target.spec.Properties {
		if property.Kind == components.Connection {
			_ = json.Unmarshal(resolved[property.Name], &to.store) // one that is not set is empty
		}
		if property.Kind != components.OutputPath || !property.Required {
			continue
		}
		_ = json.Unmarshal(resolved[property.Name], &to.file) // one that is not known yet is empty
		to.isDated = hasMoreDates(to.file, target.Properties[property.Name])
	}
	if to.file == "-" {
		to.file = ""
	} else if to.file != "" && !inStore(to.file) {
		to.file = n.absolute(to.file)
	}
	return to
}

// undatedLookup gives every variable that tells when a run was made the same value each time.
func (n *node) undatedLookup(name string) (record.Value, error) {
	value, err := n.execution.scope.lookup(name)
	switch kind := value.Type.Kind; {
	case kind == record.Date, kind == record.Timestamp:
		return record.ParseValue("2000-01-01", value.Type)
	case kind == record.TimestampTZ:
		return record.ParseValue("2000-01-01T00:00:00Z", value.Type)
	case name == "run_id", strings.Contains(name, ".") && kind == record.Integer:
		return record.IntValue(0), nil
	}
	return value, err
}

// dateInName finds 20260131, 2026-01-31_0230, 2026/01 and 31.01.2026.
var dateInName = regexp.MustCompile(`20\d\d(?:(?:0[1-9]|1[0-2])[0-3]\d|[-_./](?:0[1-9]|1[0-2])(?:[-_./][0-3]\d)?)(?:[-_ T]?[0-2]\d(?:[-_.:]?[0-5]\d){1,2}Z?)?|[0-3]\d[-_.][0-3]\d[-_.]20\d\d`)

// otherEnd knows a file by its path without any date, and any other target by its type and caption.
// A variable in the path stands for whatever each night's run is given, unless a calling script gives it.
func (n *node) otherEnd(target *vertex, r resolver) (end watermark.End) {
	_, resolved := target.foresee(r)
	text := func(property string) (text string) {
		_ = json.Unmarshal(resolved[property], &text) // one that is not set is empty
		return text
	}
	for _, property := range target.spec.Properties {
		if property.Kind == components.Connection && text(property.Name) != "" {
			end.Location = n.Location(text(property.Name))
		}
		if property.Kind == components.OutputPath && property.Required {
			end.Name = text(property.Name)
			if written := target.Properties[property.Name]; bytes.Contains(written, []byte("${")) && n.execution.caller == nil {
				end.Name = string(written)
				_ = json.Unmarshal(written, &end.Name) // an expression stays as it is written
				_, end.Schema = n.execution.run.options.History.Identity()
			}
		}
	}
	if end.Name == "" {
		end.Name = target.Type + " " + text(target.spec.Caption)
	} else if !inStore(end.Name) && end.Name != "-" {
		end.Name = n.execution.run.engine.Host.FileAddress(n.absolute(end.Name))
	}
	end.Name = undated(end.Name)
	return end
}

// checkWatermarks finds the sources whose marks could not be right, as far as their properties are written out.
func (e *Engine) checkWatermarks(p *plan) {
	r := resolver{static: true, checkConnection: e.checkConnection, declared: p.declares}
	r.lookup = func(string) (record.Value, error) { return record.Value{Null: true}, nil }
	for _, source := range p.vertices {
		if source.disabled || !source.has(components.Source) {
			continue
		}
		step, _ := source.foresee(r)
		if incremental, ok := step.(builtinapi.Incremental); !ok || !incremental.HasWatermark() {
			continue
		}
		for _, target := range source.downstream() {
			if !target.writes() {
				continue
			}
			var write components.TableWrite
			step, _ := target.foresee(r)
			if writer, ok := step.(components.TableWriter); ok {
				write = withEmptying(writer.TableWrite(), p.neighbours(target.stage, "", func(text string) string { return text }))
			}
			if err := checkFeed(source, target, write); err != nil {
				p.problems = append(p.problems, newProblem(target.ID, err))
			}
		}
	}
}

func checkFeed(source, target *vertex, write components.TableWrite) error {
	if write.Empties && !write.OnlyNewRows {
		return &components.PropertyError{Property: "only_new_rows", Err: invalid(
			"%s reads only new rows, and each run empties %s, so the older ones would be lost. Append or upsert, or turn on only_new_rows if that is intended", source.ID, write.Table)}
	}
	for _, merger := range source.pathTo(target) {
		if merger.spec == nil || !merger.spec.NeedsAllRows || merger.passesOverRows() {
			continue
		}
		if target.spec.CommitsItself || slices.ContainsFunc(merger.pathTo(target), (*vertex).passesOverRows) {
			return invalid("it may get only some of the rows of %s, which cannot be traced to the rows of %s that they were made of; use Write table with no Limit, or no watermark", merger.ID, source.ID)
		}
	}
	return nil
}
