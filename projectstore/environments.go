package projectstore

// Environment gives other values to variables and connections.
type Environment struct {
	Name        string            `json:"name"`
	Variables   map[string]string `json:"variables"`   // values, as text, by variable name
	Connections map[string]string `json:"connections"` // the connection to use in place of each
}

// Environments is the project's environments.
type Environments struct{ db *database }

// All returns the environments, by name.
func (t Environments) All() ([]Environment, error) {
	return query(t.db, func(e *Environment) []any { return []any{&e.Name, asJSON(&e.Variables), asJSON(&e.Connections)} },
		"SELECT name, variables, connections FROM environments ORDER BY name")
}

const saveEnvironment = "REPLACE INTO environments VALUES (?, ?, ?)"

// Save adds an environment, or replaces the one of that name.
func (t Environments) Save(e Environment) error {
	return t.db.save(saveEnvironment, e.Name, asJSON(&e.Variables), asJSON(&e.Connections))
}

// Delete removes an environment.
func (t Environments) Delete(name string) error {
	return t.db.save("DELETE FROM environments WHERE name = ?", name)
}
