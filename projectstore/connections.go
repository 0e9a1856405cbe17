package projectstore

// Connection is a named URL. It never holds a password, though it may name one as ${env:NAME}.
type Connection struct {
	Name string `json:"Name"`
	URL  string `json:"URL"`
	// HasPassword says that a password must come from the keyring, or from the user.
	HasPassword bool `json:"HasPassword"`
}

// Connections is the project's connections.
type Connections struct{ db *database }

// All returns the connections, by name.
func (t Connections) All() ([]Connection, error) {
	return query(t.db, func(c *Connection) []any { return []any{&c.Name, &c.URL, &c.HasPassword} },
		"SELECT name, url, has_password FROM connections ORDER BY name")
}

const saveConnection = "REPLACE INTO connections VALUES (?, ?, ?)"

// Save adds a connection, or replaces the one of that name.
func (t Connections) Save(c Connection) error {
	return t.db.save(saveConnection, c.Name, c.URL, c.HasPassword)
}

// Delete removes a connection.
func (t Connections) Delete(name string) error {
	return t.db.save("DELETE FROM connections WHERE name = ?", name)
}
