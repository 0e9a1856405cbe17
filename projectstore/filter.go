package projectstore

import "strings"

// filter builds a WHERE clause from the conditions that apply.
type filter struct {
	conditions []string
	args       []any
}

func (f *filter) add(applies bool, condition string, values ...any) {
	if applies {
		f.conditions = append(f.conditions, condition)
		f.args = append(f.args, values...)
	}
}

func (f *filter) where() (clause string, args []any) {
	if f.conditions == nil {
		return "WHERE true", nil
	}
	return "WHERE " + strings.Join(f.conditions, " AND "), f.args
}
