package projectstore

// Sources returns the data sources' JSON, by name.
func (s *Store) Sources() ([][]byte, error) {
	return query(s, func(document *[]byte) []any { return []any{document} }, "SELECT document FROM sources ORDER BY name")
}

// SaveSource adds a data source, or replaces the one of that name.
func (s *Store) SaveSource(name string, document []byte) error {
	return s.save("REPLACE INTO sources VALUES (?, ?)", name, string(document))
}

// DeleteSource removes a data source.
func (s *Store) DeleteSource(name string) error {
	return s.save("DELETE FROM sources WHERE name = ?", name)
}
