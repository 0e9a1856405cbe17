package loadstate

import (
	"context"
	"encoding/json"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/sqltext"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/connections"
	"stevedore/projectstore"
)

// LedgerEntry is one entry of the project's mirror of the ledgers, which are in the target databases.
type LedgerEntry struct {
	Script      string `json:"script"`
	Environment string `json:"environment"`
	ledger.Mirrored
}

func (e LedgerEntry) state() projectstore.State {
	value, _ := json.Marshal(e.Mirrored) // it was read as JSON
	return projectstore.State{Script: e.Script, Environment: e.Environment, Key: e.Key(), Value: value}
}

// Ledger returns what successful runs have staged.
func (m Manager) Ledger() ([]LedgerEntry, error) {
	states, err := m.project.States.Under(ledger.MirrorPrefix)
	if err != nil {
		return nil, err
	}
	entries := make([]LedgerEntry, len(states))
	for i, state := range states {
		entries[i] = LedgerEntry{Script: state.Script, Environment: state.Environment}
		if err := json.Unmarshal(state.Value, &entries[i].Mirrored); err != nil {
			return nil, errcode.ProjectFailed.Errorf("the ledger's mirror is damaged: %w", err)
		}
	}
	return entries, nil
}

// Forget has an entry's file loaded again by the next run, or its table read from the start. It writes to the target database.
func (m Manager) Forget(ctx context.Context, setup workspace.Setup, entry LedgerEntry) error {
	setup.Environment = entry.Environment
	resolver, err := m.workspace.Resolver(setup)
	if err != nil {
		return err
	}
	if err := forgetInTarget(ctx, resolver, entry); err != nil {
		return m.workspace.Secrets.Error(err)
	}

	entry.State = ledger.Forgotten
	return m.project.States.Set(entry.state())
}

func forgetInTarget(ctx context.Context, resolver *connections.Resolver, entry LedgerEntry) error {
	driver, target, err := resolver.Connection(ctx, entry.Connection)
	if err != nil {
		return err
	}
	if driver.Open == nil {
		return errcode.InvalidProperty.Errorf("the connection %s is no longer a database", entry.Connection)
	}

	session, err := driver.Open(ctx, connectors.Endpoint{URL: target})
	if err != nil {
		return err
	}
	defer session.Close()

	table, err := session.Describe(ctx, connectors.TableName{Schema: entry.InSchema, Name: ledger.TableName})
	if err != nil {
		return err
	}
	if table == nil {
		return errcode.TableNotFound.Errorf("connection %s has no ledger; is it the database that was loaded?", entry.Connection)
	}

	ledgerTable, err := ledger.Open(session.Dialect(), table, entry.Activity)
	if err != nil {
		return err
	}

	return sqltext.Commit(ctx, session, ledgerTable.ForgetSQL(entry.Number))
}
