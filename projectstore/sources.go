package projectstore

// Sources is the project's data sources.
type Sources struct{ db *database }

// All returns the data sources' JSON, by name.
func (t Sources) All() ([][]byte, error) {
	return query(t.db, func(document *[]byte) []any { return []any{document} }, "SELECT document FROM sources ORDER BY name")
}

const saveSource = "REPLACE INTO sources VALUES (?, ?)"

// Save adds a data source, or replaces the one of that name.
func (t Sources) Save(name string, document []byte) error {
	return t.db.save(saveSource, name, string(document))
}

// Delete removes a data source.
func (t Sources) Delete(name string) error {
	return t.db.save("DELETE FROM sources WHERE name = ?", name)
}
