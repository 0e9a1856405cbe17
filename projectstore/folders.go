package projectstore

import "database/sql"

// Folders is what a project remembers of the folders that hold it as text. A folder is known by its path.
type Folders struct{ db *database }

// The names in the table of settings.
const (
	keptFolder = "kept_folder"
	imported   = "imported"
	basePrefix = "folder_base:"
)

// Kept returns the folder that the window keeps in step with the project, or nothing.
func (t Folders) Kept() (string, error) {
	path, err := t.db.document("SELECT value FROM settings WHERE name = ?", keptFolder)
	return string(path), err
}

// SetKept takes an empty path for none.
func (t Folders) SetKept(path string) error {
	return t.db.save("REPLACE INTO settings VALUES (?, ?)", keptFolder, path)
}

// Base returns what the project and a folder both held when they last agreed, or nil. It tells which of them has changed since.
func (t Folders) Base(path string) ([]byte, error) {
	return t.db.document("SELECT value FROM settings WHERE name = ?", basePrefix+path)
}

// Imported returns the settings that imports have stored, from whichever folder, as they stored them.
func (t Folders) Imported() ([]byte, error) {
	return t.db.document("SELECT value FROM settings WHERE name = ?", imported)
}

// SetBase stores what Base returns.
func (t Folders) SetBase(path string, base []byte) error {
	if err := t.db.transact(func(tx *sql.Tx) error { return setBase(tx, path, base) }); err != nil {
		return err
	}
	return t.db.checkpoint()
}

// setBase forgets all but the kept folder and the latest few others, since each base is a copy of every script.
func setBase(tx *sql.Tx, path string, base []byte) error {
	const remembered = 5
	if _, err := tx.Exec("REPLACE INTO settings VALUES (?, ?)", basePrefix+path, string(base)); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM settings WHERE rowid IN (SELECT rowid FROM settings
		WHERE instr(name, ?1) = 1 AND name IS NOT ?1 || (SELECT value FROM settings WHERE name = ?2)
		ORDER BY rowid DESC LIMIT -1 OFFSET ?3)`, basePrefix, keptFolder, remembered)
	return err
}
