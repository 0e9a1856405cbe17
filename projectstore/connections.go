package projectstore

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
)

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
	return s.exec("REPLACE INTO connections VALUES (?, ?, ?)", c.Name, c.URL, c.HasPassword)
}

// DeleteConnection removes a connection.
func (s *Store) DeleteConnection(name string) error {
	return s.exec("DELETE FROM connections WHERE name = ?", name)
}

// Environment gives other values to variables and connections.
type Environment struct {
	Name        string            `json:"name"`
	Variables   map[string]string `json:"variables"`   // values, as text, by variable name
	Connections map[string]string `json:"connections"` // the connection to use in place of each
}

// Environments returns the environments, by name.
func (s *Store) Environments() ([]Environment, error) {
	return query(s, func(e *Environment) []any { return []any{&e.Name, asJSON(&e.Variables), asJSON(&e.Connections)} },
		"SELECT name, variables, connections FROM environments ORDER BY name")
}

// SaveEnvironment adds an environment, or replaces the one of that name.
func (s *Store) SaveEnvironment(e Environment) error {
	return s.exec("REPLACE INTO environments VALUES (?, ?, ?)", e.Name, asJSON(&e.Variables), asJSON(&e.Connections))
}

// DeleteEnvironment removes an environment.
func (s *Store) DeleteEnvironment(name string) error {
	return s.exec("DELETE FROM environments WHERE name = ?", name)
}

// Sources returns the data sources' JSON, by name.
func (s *Store) Sources() ([][]byte, error) {
	return query(s, func(document *[]byte) []any { return []any{document} }, "SELECT document FROM sources ORDER BY name")
}

// SaveSource adds a data source, or replaces the one of that name.
func (s *Store) SaveSource(name string, document []byte) error {
	return s.exec("REPLACE INTO sources VALUES (?, ?)", name, string(document))
}

// DeleteSource removes a data source.
func (s *Store) DeleteSource(name string) error {
	return s.exec("DELETE FROM sources WHERE name = ?", name)
}

// jsonColumn stores a value in a text column, as JSON.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(c.value)
	return string(data), err
}

func (c jsonColumn[T]) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return errors.New("it is not JSON text")
	}
	return json.Unmarshal([]byte(text), c.value)
}
