package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
)

// drawing is the steps by which a recipe's script is drawn.
type drawing struct{ tutorial }

// withoutIDs lists a script's nodes and links by their names.
func withoutIDs(t *testing.T, document string) (lines []string) {
	s, err := script.Parse([]byte(document))
	require.NoError(t, err)
	for _, node := range s.Nodes {
		var properties any
		written, _ := json.Marshal(node.Properties)
		require.NoError(t, json.Unmarshal(written, &properties))
		written, _ = json.Marshal(properties) // with its keys in order
		lines = append(lines, node.Name+" "+node.Type+" "+string(written))
	}

	for _, link := range s.Links {
		from, to := link.Source(), link.Target()
		lines = append(lines, s.Node(from.Node).Name+"."+from.Port+" > "+s.Node(to.Node).Name+"."+to.Port)
	}
	return slices.Sorted(slices.Values(lines))
}

// add links the new component to the selected one, if that gives rows.
func (s drawing) add(component, name string) {
	s.pick("add " + component)
	s.set("Name", name)
}

func (s drawing) set(label, text string) {
	s.fill(s.inInspector(label), text)
	s.keys("Tab")
}

func (s drawing) choose(label, choice string) {
	s.clickAt(s.inInspector(label).AddXY(0, 28))
	s.click(choice)
}

func (s drawing) tick(label string) { s.clickAt(s.inInspector(label)) }

// addTo clicks the link at the right end of a list's label.
func (s drawing) addTo(label string) { s.clickAt(fyne.NewPos(1404, s.inInspector(label).Y)) }

func (s drawing) addColumn(label, column string) {
	s.addTo(label)
	s.click(column)
}

func (s drawing) addItem(label, firstField string) {
	s.addTo(label)
	s.enter(firstField)
}

// link takes the choice that the words find, among the links from a node.
func (s drawing) link(from, words string) {
	s.pick(from)
	s.keys("ctrl+l")
	s.enter(words)
}
