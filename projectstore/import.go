package projectstore

import "database/sql"

// Import is a change to what defines a project. It leaves runs, watermarks and ledgers alone, but for following a renamed script.
type Import struct {
	// RenamedScripts has the new name for each old one. They are renamed before any is saved.
	RenamedScripts map[string]string

	Scripts      []Document // a name may come twice, for two revisions
	Sources      []Document
	Connections  []Connection
	Environments []Environment

	DeletedScripts, DeletedSources, DeletedConnections, DeletedEnvironments []string

	// Base, if it has a name, is stored as by Folders.SetBase.
	Base Document
}

// Document is a script or a data source, as JSON.
type Document struct {
	Name string
	JSON []byte
}

// Import makes the whole change, or none of it.
func (s *Store) Import(change Import) error {
	err := s.db.transact(func(tx *sql.Tx) error {
		for _, step := range []func(*sql.Tx) error{change.delete, change.saveScripts, change.saveSettings} {
			if err := step(tx); err != nil {
				return err
			}
		}
		if change.Base.Name == "" {
			return nil
		}
		return setBase(tx, change.Base.Name, change.Base.JSON)
	})
	if err != nil {
		return err
	}

	return s.db.checkpoint()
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
