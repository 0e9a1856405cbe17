package projectstore

// Connection is a named URL. It never holds a password, though it may name one as ${env:NAME}.
type Connection struct {
	Name string
	URL  string
	// HasPassword says that a password must come from the keyring, or from the user.
	HasPassword bool
}

// Connections returns the connections, by name.
func (s *Store) Connections() ([]Connection, error) {
	return query(s, func(c *Connection) []any { return []any{&c.Name, &c.URL, &c.HasPassword} },
		"SELECT name, url, has_password FROM connections ORDER BY name")
}

// SaveConnection adds a connection, or replaces the one of that name.
func (s *Store) SaveConnection(c Connection) error {
	return s.save("REPLACE INTO connections VALUES (?, ?, ?)", c.Name, c.URL, c.HasPassword)
}

// DeleteConnection removes a connection.
func (s *Store) DeleteConnection(name string) error {
	return s.save("DELETE FROM connections WHERE name = ?", name)
}
