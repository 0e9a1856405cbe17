package projectstore

import (
	"database/sql"

	"stevedore/internal/incremental/runrecord"
)

// Kept is something that a script's successful runs leave for the next, such as the mirror of a ledger. Each environment has its own.
type Kept struct {
	Script, Environment, Key string
	Value                    []byte
}

// LoadState returns the value of a key for this run's script, or nil.
func (r *Recording) LoadState(key string) ([]byte, error) {
	return r.store.document("SELECT value FROM kept WHERE script = ? AND environment = ? AND key = ?", r.Script, r.Environment, key)
}

// StatesUnder returns this run's script's values whose keys begin with a prefix, in the order in which they were stored.
func (r *Recording) StatesUnder(prefix string) ([]runrecord.State, error) {
	return query(r.store, func(k *runrecord.State) []any { return []any{&k.Key, &k.Value} },
		"SELECT key, value FROM kept WHERE script = ? AND environment = ? AND instr(key, ?) = 1 ORDER BY rowid", r.Script, r.Environment, prefix)
}

// DeleteState deletes one of them.
func (r *Recording) DeleteState(key string) error {
	return r.store.SetKept(Kept{Script: r.Script, Environment: r.Environment, Key: key})
}

// SaveStates stores values for this run's script.
func (r *Recording) SaveStates(values map[string][]byte) error {
	return r.store.transact(func(tx *sql.Tx) error {
		for key, value := range values {
			if _, err := tx.Exec("REPLACE INTO kept VALUES (?, ?, ?, ?)", r.Script, r.Environment, key, string(value)); err != nil {
				return err
			}
		}
		return nil
	})
}

// AllKept returns what is kept under the keys that begin with a prefix.
func (s *Store) AllKept(prefix string) ([]Kept, error) {
	return query(s, func(k *Kept) []any { return []any{&k.Script, &k.Environment, &k.Key, &k.Value} },
		"SELECT script, environment, key, value FROM kept WHERE instr(key, ?) = 1 ORDER BY script, environment, key", prefix)
}

// SetKept changes a value, or deletes it if that is nil.
func (s *Store) SetKept(k Kept) error {
	if k.Value == nil {
		return s.exec("DELETE FROM kept WHERE script = ? AND environment = ? AND key = ?", k.Script, k.Environment, k.Key)
	}
	return s.exec("REPLACE INTO kept VALUES (?, ?, ?, ?)", k.Script, k.Environment, k.Key, string(k.Value))
}
