package projectstore

import (
	"database/sql"

	"stevedore/internal/incremental/runrecord"
)

// State is a value that a script's successful runs leave for the next, such as the mirror of a ledger.
// Each environment has its own.
type State struct {
	Script, Environment, Key string
	Value                    []byte
}

// runState is the part of a Recording that has the state of its script and environment.
type runState struct {
	db                  *database
	script, environment string
}

// LoadState returns the value of a key for this run's script, or nil.
func (s runState) LoadState(key string) ([]byte, error) {
	return s.db.document("SELECT value FROM kept WHERE script = ? AND environment = ? AND key = ?", s.script, s.environment, key)
}

// StatesUnder returns this run's script's values whose keys begin with a prefix, in the order in which they were stored.
func (s runState) StatesUnder(prefix string) ([]runrecord.State, error) {
	return query(s.db, func(k *runrecord.State) []any { return []any{&k.Key, &k.Value} },
		"SELECT key, value FROM kept WHERE script = ? AND environment = ? AND instr(key, ?) = 1 ORDER BY rowid",
		s.script, s.environment, prefix)
}

// DeleteState deletes one of them.
func (s runState) DeleteState(key string) error {
	return States{s.db}.Set(State{Script: s.script, Environment: s.environment, Key: key})
}

// SaveStates stores values for this run's script.
func (s runState) SaveStates(values map[string][]byte) error {
	return s.db.transact(func(tx *sql.Tx) error {
		for key, value := range values {
			if _, err := tx.Exec("REPLACE INTO kept VALUES (?, ?, ?, ?)", s.script, s.environment, key, string(value)); err != nil {
				return err
			}
		}
		return nil
	})
}

// States is the state of all scripts.
type States struct{ db *database }

// Under returns the values whose keys begin with a prefix.
func (t States) Under(prefix string) ([]State, error) {
	return query(t.db, func(k *State) []any { return []any{&k.Script, &k.Environment, &k.Key, &k.Value} },
		"SELECT script, environment, key, value FROM kept WHERE instr(key, ?) = 1 ORDER BY script, environment, key", prefix)
}

// Set changes a value, or deletes it if that is nil.
func (t States) Set(k State) error {
	if k.Value == nil {
		return t.db.exec("DELETE FROM kept WHERE script = ? AND environment = ? AND key = ?", k.Script, k.Environment, k.Key)
	}
	return t.db.exec("REPLACE INTO kept VALUES (?, ?, ?, ?)", k.Script, k.Environment, k.Key, string(k.Value))
}
