package projectstore

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
)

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
