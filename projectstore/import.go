package projectstore

import (
	"database/sql"
	"time"
)

// Import is a change to what defines a project. It leaves runs, watermarks and ledgers alone, but for following a renamed script.
type Import struct {
	// RenamedScripts has the new name for each old one. They are renamed before any is saved.
	RenamedScripts map[string]string
	// RenamedSchedules is the same for schedules.
	RenamedSchedules map[string]string

	Scripts      []Document // a name may come twice, for two revisions
	Sources      []Document
	Connections  []Connection
	Environments []Environment
	Schedules    []Document

	DeletedScripts, DeletedSources, DeletedConnections, DeletedEnvironments, DeletedSchedules []string

	// Base is stored as by Folders.SetBase.
	Base Document
	// Imported is what Folders.Imported then returns.
	Imported []byte
}

// Document is a script, a data source or a schedule, as JSON.
type Document struct {
	Name string
	JSON []byte
}

// Import makes the whole change, or none of it.
func (s *Store) Import(change Import) error {
	err := s.db.transact(func(tx *sql.Tx) error {
		steps := []func(*sql.Tx) error{
			change.setRevisionsAside, change.delete, change.saveScripts, change.saveSettings, change.changeSchedules,
		}
		for _, step := range steps {
			if err := step(tx); err != nil {
				return err
			}
		}
		if _, err := tx.Exec("REPLACE INTO settings VALUES (?, ?)", imported, string(change.Imported)); err != nil {
			return err
		}
		return setBase(tx, change.Base.Name, change.Base.JSON)
	})
	if err != nil {
		return err
	}

	return s.db.checkpoint()
}

// asidePrefix starts the name of the setting that has a deleted script's revisions. A folder may lack a script only for a while,
// as another branch does.
const asidePrefix = "revisions_of:"

func (c Import) setRevisionsAside(tx *sql.Tx) error {
	for _, name := range c.DeletedScripts {
		_, err := tx.Exec(`REPLACE INTO settings SELECT ?1 || ?2, json_group_array(json_array(number, saved, document))
			FROM revisions JOIN scripts ON id = script WHERE name = ?2`, asidePrefix, name)
		if err != nil {
			return err
		}
	}
	return nil
}

// addScript adds a script that is missing, with any revisions that were set aside.
func addScript(tx *sql.Tx, name string) error {
	added, err := tx.Exec("INSERT OR IGNORE INTO scripts (name) VALUES (?)", name)
	if err != nil {
		return err
	}
	if count, _ := added.RowsAffected(); count == 0 { // SQLite always tells
		return nil
	}

	id, _ := added.LastInsertId()
	_, err = tx.Exec(`INSERT INTO revisions SELECT ?, value ->> 0, value ->> 1, value ->> 2
		FROM json_each((SELECT value FROM settings WHERE name = ?))`, id, asidePrefix+name)
	if err != nil {
		return err
	}
	return execAll(tx, []any{asidePrefix + name}, "DELETE FROM settings WHERE name = ?")
}

func (c Import) delete(tx *sql.Tx) error {
	byTable := map[string][]string{
		"scripts": c.DeletedScripts, "sources": c.DeletedSources,
		"connections": c.DeletedConnections, "environments": c.DeletedEnvironments,
	}
	for table, names := range byTable {
		for _, name := range names {
			if _, err := tx.Exec("DELETE FROM "+table+" WHERE name = ?", name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Import) saveScripts(tx *sql.Tx) error {
	for from, to := range c.RenamedScripts {
		if err := renameScript(tx, from, to); err != nil {
			return err
		}
	}
	for _, s := range c.Scripts {
		if _, err := saveScript(tx, s.Name, s.JSON); err != nil {
			return err
		}
	}
	return nil
}

func (c Import) saveSettings(tx *sql.Tx) error {
	for _, source := range c.Sources {
		if _, err := tx.Exec(saveSource, source.Name, string(source.JSON)); err != nil {
			return err
		}
	}
	for _, connection := range c.Connections {
		if _, err := tx.Exec(saveConnection, connection.Name, connection.URL, connection.HasPassword); err != nil {
			return err
		}
	}
	for _, e := range c.Environments {
		if _, err := tx.Exec(saveEnvironment, e.Name, asJSON(&e.Variables), asJSON(&e.Connections)); err != nil {
			return err
		}
	}
	return nil
}

func (c Import) changeSchedules(tx *sql.Tx) error {
	for _, name := range c.DeletedSchedules {
		if err := deleteSchedule(tx, name); err != nil {
			return err
		}
	}
	for from, to := range c.RenamedSchedules {
		if err := renameSchedule(tx, from, to); err != nil {
			return err
		}
	}
	for _, s := range c.Schedules {
		if err := saveSchedule(tx, s, time.Now()); err != nil {
			return err
		}
	}
	return nil
}
