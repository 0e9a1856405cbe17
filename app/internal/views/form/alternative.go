package form

import (
	"encoding/json"
	"strings"

	"stevedore/app/internal/widgets/kit"
)

// alternative is the choice between two properties of which a node has only one, such as a table or a query.
type alternative struct {
	fields  [2]*field
	chosen  int
	control *kit.Segments
	// setAside is the value that the other one had, for a user who changes back.
	setAside json.RawMessage
}

func newAlternative(usual, instead *field) *alternative {
	a := &alternative{fields: [2]*field{usual, instead}}
	if instead.value() != nil {
		a.chosen = 1
	}
	a.control = kit.NewSegments([]string{choiceLabel(usual.label()), choiceLabel(instead.label())}, a.chosen, a.choose)
	return a
}

// choiceLabel leaves a label that starts with an acronym, such as SQL, as it is.
func choiceLabel(label string) string {
	if first, _, _ := strings.Cut(label, " "); first == strings.ToUpper(first) {
		return label
	}
	return "A " + strings.ToLower(label)
}

func (a *alternative) other() *field { return a.fields[1-a.chosen] }

func (a *alternative) choose(index int) {
	a.chosen = index
	chosen, other := a.fields[index], a.other()
	restored := a.setAside
	a.setAside = other.value()
	other.replace(nil)
	if chosen.value() == nil {
		chosen.replace(restored)
	}

	chosen.form.applyConditions("")
}
