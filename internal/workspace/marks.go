package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/spool"
	"stevedore/internal/sqltext"
	"stevedore/projectstore"
)

// This file shows how far scripts have got, and takes them back: staged files, and watermarks.

// LedgerEntry is one entry of the project's mirror of the ledgers.
type LedgerEntry struct {
	Script      string `json:"script"`
	Environment string `json:"environment"`
	ledger.Mirrored
}

// Ledger returns what successful runs have staged.
func (w *Workspace) Ledger() ([]LedgerEntry, error) {
	kept, err := w.Project.AllKept(ledger.MirrorPrefix)
	entries := make([]LedgerEntry, len(kept))
	for i, k := range kept {
		entries[i].Script, entries[i].Environment = k.Script, k.Environment
		if err := json.Unmarshal(k.Value, &entries[i].Mirrored); err != nil {
			return nil, errcode.ProjectFailed.Errorf("the ledger's mirror is damaged: %w", err)
		}
	}
	return entries, err
}

// Forget has an entry's file loaded again by the next run, or its table read from the start. It writes to the target database.
func (w *Workspace) Forget(ctx context.Context, setup Setup, entry LedgerEntry) error {
	setup.Environment = entry.Environment
	h, err := w.newHost(setup)
	if err != nil {
		return err
	}
	driver, url, err := h.Connection(ctx, entry.Connection)
	if err == nil {
		err = forgetIn(ctx, driver, url, entry)
	}
	if err != nil {
		return w.Secrets.Error(err)
	}
	entry.State = ledger.Forgotten
	value, _ := json.Marshal(entry.Mirrored) // it was read as JSON
	return w.Project.SetKept(projectstore.Kept{Script: entry.Script, Environment: entry.Environment, Key: entry.Key(), Value: value})
}

func forgetIn(ctx context.Context, driver *connectors.Driver, url string, entry LedgerEntry) error {
	if driver.Open == nil {
		return errcode.InvalidProperty.Errorf("the connection %s is no longer a database", entry.Connection)
	}
	session, err := driver.Open(ctx, connectors.Endpoint{URL: url})
	if err != nil {
		return err
	}
	defer session.Close()
	table, err := session.Describe(ctx, connectors.TableName{Schema: entry.InSchema, Name: ledger.TableName})
	if err != nil {
		return err
	} else if table == nil {
		return errcode.TableNotFound.Errorf("connection %s has no ledger; is it the database that was loaded?", entry.Connection)
	}
	book, err := ledger.Open(session.Dialect(), table, entry.Activity)
	if err != nil {
		return err
	}
	return sqltext.Commit(ctx, session, book.Forgetting(entry.Number))
}

// Watermark is how far one Read table has got with one target.
type Watermark struct {
	Script      string  `json:"script"`
	Environment string  `json:"environment"`
	Node        string  `json:"node"`
	Table       string  `json:"table"`
	Column      string  `json:"column"`
	Value       *string `json:"value"`
	Target      string  `json:"target"` // empty until a run has carried over a mark of format 1
	// InDoubt is the run that was cut off while it moved the mark, or 0.
	InDoubt int64 `json:"in_doubt,omitempty"`

	feed       watermark.Feed
	open       int64 // the version that such a run left
	format1Key string
}

func describeMark(feed watermark.Feed) Watermark {
	m := Watermark{Script: feed.Script, Environment: feed.Environment, Node: feed.Node, Table: feed.Table, Column: feed.Column, Value: feed.Value, feed: feed}
	m.Target = feed.Target.Name
	if feed.Target.Address != "" {
		m.Target += " in " + feed.Target.Address
	}
	return m
}

// Watermarks returns the project's watermarks.
func (w *Workspace) Watermarks() ([]Watermark, error) {
	stored, err := w.Project.AllMarks()
	if err != nil {
		return nil, err
	}
	marks := []Watermark{}
	for _, version := range stored {
		feed, err := engine.DecodeFeed(version)
		if err != nil {
			return nil, err
		}
		if version.Commit == nil {
			marks = append(marks, describeMark(feed))
			continue
		}
		at := slices.IndexFunc(marks, func(m Watermark) bool { return m.feed.ID == version.Replaces })
		if at < 0 {
			feed.ID, feed.Value = 0, nil
			at, marks = len(marks), append(marks, describeMark(feed))
		}
		marks[at].InDoubt, marks[at].open = version.Run, version.ID
	}
	kept, err := w.Project.AllKept(watermark.Format1Prefix)
	for _, k := range kept {
		feed := watermark.Feed{Script: k.Script, Environment: k.Environment}
		if err := json.Unmarshal(k.Value, &feed.Mark); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a watermark in the project is damaged: %w", err)
		}
		marks = append(marks, describeMark(feed))
		marks[len(marks)-1].format1Key = k.Key
	}
	return marks, err
}

// SetWatermark has the next run read from a value on, or every row if that is empty.
func (w *Workspace) SetWatermark(mark Watermark, from string) error {
	feed := mark.feed
	if mark.format1Key != "" {
		kept := projectstore.Kept{Script: mark.Script, Environment: mark.Environment, Key: mark.format1Key}
		if from != "" {
			kept.Value, _ = json.Marshal(feed.From(from)) // it holds only strings
		}
		return w.Project.SetKept(kept)
	}
	if types := feed.Progress.Types; from != "" && len(types) > 0 {
		if _, err := watermark.ParseValue(from, types[0]); err != nil {
			return errcode.InvalidValue.Errorf("%q cannot be a mark of %s, since it %w", from, feed.Column, err)
		}
	}
	if err := w.Project.DeleteMark(mark.open); err != nil {
		return err
	}
	if from == "" {
		return w.Project.DeleteMark(feed.ID)
	}
	var kept spool.Records
	defer kept.Close()
	if err := watermark.AddWithNoValue(&kept, watermark.Part(w.Project.Fingerprints(feed.ID), false)); err != nil {
		return err
	}
	feed.Mark = feed.From(from)
	feed.WasFilled = false
	feed.WasMissing = false
	feed.TableID = ""
	feed.Delivery = nil
	document, _ := json.Marshal(feed) // it was read as JSON
	_, err := w.Project.AddMark(runrecord.Mark{
		Script: mark.Script, Environment: mark.Environment, Target: watermark.TargetKey(feed.Target.Name), Document: document, Replaces: feed.ID,
	}, kept.Chunks)
	return err
}

// ConnectionRenamed takes the watermarks of format 1, the ledger's mirror and the data sources along to a connection's new name.
func (w *Workspace) ConnectionRenamed(from, to string) error {
	marks, marksErr := w.Project.AllKept(watermark.Format1Prefix + from + "/")
	entries, entriesErr := w.Ledger()
	sources, err := w.Sources()
	errs := []error{marksErr, entriesErr, err}
	move := func(old projectstore.Kept, key string, value []byte) {
		if err := w.Project.SetKept(projectstore.Kept{Script: old.Script, Environment: old.Environment, Key: key, Value: value}); err != nil {
			errs = append(errs, err)
			return
		}
		old.Value = nil
		errs = append(errs, w.Project.SetKept(old))
	}
	for _, mark := range marks {
		if rest := strings.TrimPrefix(mark.Key, watermark.Format1Prefix+from+"/"); !strings.Contains(rest, "/") {
			move(mark, watermark.Format1Prefix+to+"/"+rest, mark.Value)
		}
	}
	for _, entry := range entries {
		if old := (projectstore.Kept{Script: entry.Script, Environment: entry.Environment, Key: entry.Key()}); entry.Connection == from {
			entry.Connection = to
			value, _ := json.Marshal(entry.Mirrored) // it was read as JSON
			move(old, entry.Key(), value)
		}
	}
	for _, source := range sources {
		if source.Connection == from {
			source.Connection = to
			errs = append(errs, w.SaveSource(source))
		}
	}
	return errors.Join(errs...)
}
