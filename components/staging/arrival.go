package staging

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/stores/readiness"
)

// This file keeps half-written and unreadable files out of the plan, so that neither the table nor the ledger changes for them.

// arrivalOptions are the options of Read file that Staging applies itself, since it finds the files.
type arrivalOptions struct {
	readiness.Rules
	OnUnreadable string `json:"on_unreadable"`
}

var arrivalProperties = []string{"marker", "min_age", "wait_seconds", "when_no_files", "on_unreadable"}

const setAside = "set_aside"

func (l *load) resolveArrival() (options arrivalOptions, err error) {
	resolved := map[string]json.RawMessage{}
	for _, name := range arrivalProperties {
		resolved[name], err = l.node.Resolve("file.read", name, l.schema.Options[name])
		if err != nil {
			return options, components.ErrorIn(name, err)
		}
	}

	encoded, _ := json.Marshal(resolved) // each is JSON already
	if err := json.Unmarshal(encoded, &options); err != nil {
		return options, err
	}
	return options, options.Check()
}

// listWhenReady lists the files, and waits for those that are not ready. One that the ledger knows as it is needs no marker any more.
func (p *planner) listWhenReady(ctx context.Context) (err error) {
	known := map[string][]ledger.Entry{}
	for _, entry := range p.ledger.entries {
		known[entry.Name] = append(known[entry.Name], entry)
	}

	var temporary []string
	isData := func(file string) bool {
		if readiness.IsTemporary(p.schema.Files, file) {
			temporary = append(temporary, file)
			return false
		}
		return !p.arrival.IsMarker(file)
	}

	folder := readiness.Folder{Root: p.folder.pathOf(wildcard.Parse(p.schema.Files).Root)}
	if p.folder.store != nil {
		folder.Store = p.folder.store.Store
	}
	folder.List = func(ctx context.Context) (arrived []readiness.File, err error) {
		temporary = nil
		err = p.listFiles(ctx, isData)
		for _, d := range p.files {
			if !slices.ContainsFunc(known[d.Name], func(entry ledger.Entry) bool { return isUnchanged(d, entry) }) {
				arrived = append(arrived, readiness.File{Path: d.path, Modified: d.Modified})
			}
		}
		return arrived, err
	}

	p.holds, err = p.arrival.Wait(ctx, p.node, folder, p.arrival.Deadline(p.node))
	for _, file := range temporary {
		p.node.Log(slog.LevelInfo, readiness.TemporaryNote(file))
	}
	return err
}

// pathOf takes a folder within the location, which is empty or ends in a slash, and returns it as the start of its files' paths.
func (f folder) pathOf(subfolder string) string {
	if f.store != nil {
		return f.location + subfolder
	}
	start, _ := path.Split(path.Join(f.location, subfolder, "name"))
	return start
}

// leaveForLater keeps the name that a file's entry may have been given by this plan, since another file may take the old one.
func (p *planner) leaveForLater(d *delivery) {
	if earlier := p.earlierEntry(d); earlier != nil && p.rotated[earlier.Number] {
		p.ledger.updated = append(p.ledger.updated, *earlier)
	}
}

// setAsideIfUnreadable makes one reject of such a file. That is no dropped record, so max_errors does not count it.
func (p *planner) setAsideIfUnreadable(ctx context.Context, d *delivery) (isSetAside bool, err error) {
	earlier := p.earlierEntry(d)
	isOld := earlier != nil && earlier.State == ledger.Loaded && p.skipsOld && isUnchanged(d, *earlier)
	if p.arrival.OnUnreadable != setAside || isOld || d.Size == 0 {
		return false, nil
	}

	fault, err := p.findFault(ctx, d)
	if fault == nil {
		return false, err
	}

	p.leaveForLater(d)
	return true, readiness.RejectFile(p.node, d.path, fault)
}

// findFault reads a file through. It returns why the file is unreadable, apart from a failure that is not the file's.
func (p *planner) findFault(ctx context.Context, d *delivery) (fault, err error) {
	sink := &columnSink{deliveryReader: &deliveryReader{load: p.load, delivery: d}}
	source, err := sink.source()
	if err != nil {
		return nil, err
	}

	source.Sink = sink
	source.Properties["on_unreadable"] = json.RawMessage(`"` + setAside + `"`)
	err = p.node.RunSource(ctx, source)
	if unreadable, ok := errors.AsType[*readiness.UnreadableError](err); ok {
		return unreadable.Fault, nil
	}

	switch {
	case errors.Is(err, errHasColumns):
		return p.checkFields(d, sink.columns), nil
	case errcode.UnknownColumn.Is(err):
		return err, nil
	}
	return nil, err
}
