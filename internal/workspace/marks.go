package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/ledger"
	"stevedore/internal/message"
	"stevedore/internal/sqltext"
	"stevedore/internal/watermark"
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
			return nil, message.ProjectFailed.Errorf("the ledger's mirror is damaged: %w", err)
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
		return message.InvalidProperty.Errorf("the connection %s is no longer a database", entry.Connection)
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
		return message.TableNotFound.Errorf("connection %s has no ledger; is it the database that was loaded?", entry.Connection)
	}
	book, err := ledger.Open(session.Dialect(), table, entry.Activity)
	if err != nil {
		return err
	}
	return sqltext.Commit(ctx, session, book.Forgetting(entry.Number))
}

// Watermark is how far one Read table has got.
type Watermark struct {
	Script      string `json:"script"`
	Environment string `json:"environment"`
	watermark.Mark

	key string
}

// Watermarks returns the project's watermarks, without their ties.
func (w *Workspace) Watermarks() ([]Watermark, error) {
	kept, err := w.Project.AllKept(watermark.KeyPrefix)
	marks := make([]Watermark, len(kept))
	for i, k := range kept {
		marks[i] = Watermark{Script: k.Script, Environment: k.Environment, key: k.Key}
		if err := json.Unmarshal(k.Value, &marks[i].Mark); err != nil {
			return nil, message.ProjectFailed.Errorf("a watermark in the project is damaged: %w", err)
		}
		marks[i].Ties = nil
	}
	return marks, err
}

// SetWatermark has the next run read from a value on, or every row if that is empty.
func (w *Workspace) SetWatermark(mark Watermark, from string) error {
	kept := projectstore.Kept{Script: mark.Script, Environment: mark.Environment, Key: mark.key}
	if mark.Value, mark.Ties = &from, nil; from != "" {
		kept.Value, _ = json.Marshal(mark.Mark) // it holds only strings
	}
	return w.Project.SetKept(kept)
}

// ConnectionRenamed takes the watermarks, the ledger's mirror and the data sources along to a connection's new name.
func (w *Workspace) ConnectionRenamed(from, to string) error {
	marks, marksErr := w.Project.AllKept(watermark.KeyPrefix + from + "/")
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
		if rest := strings.TrimPrefix(mark.Key, watermark.KeyPrefix+from+"/"); !strings.Contains(rest, "/") {
			move(mark, watermark.KeyPrefix+to+"/"+rest, mark.Value)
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
