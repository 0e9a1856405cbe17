package projectstore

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
	return s.save("REPLACE INTO environments VALUES (?, ?, ?)", e.Name, asJSON(&e.Variables), asJSON(&e.Connections))
}

// DeleteEnvironment removes an environment.
func (s *Store) DeleteEnvironment(name string) error {
	return s.save("DELETE FROM environments WHERE name = ?", name)
}
