package edit

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/internal/script"
)

var (
	ids   = rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
	words = rapid.SampledFrom([]string{"", "x", "y"})
	links = rapid.Custom(func(t *rapid.T) script.Link {
		port := rapid.SampledFrom([]string{script.Out, script.Errors, script.Success}).Draw(t, "port")
		link := script.NewLink(script.End{Node: ids.Draw(t, "from"), Port: port}, script.End{Node: ids.Draw(t, "to")})
		link.Held = rapid.Bool().Draw(t, "held")
		return link
	})
)

func anyCommand(t *rapid.T) Command {
	id := ids.Draw(t, "id")
	word := words.Draw(t, "word")
	link := links.Draw(t, "link")
	at := Position{float64(rapid.IntRange(-9, 9).Draw(t, "x")), 0}
	commands := []Command{
		AddNode(script.Node{ID: id, Type: "log"}, at), PutLink(link), SetProperty(id, "p", script.Text(word)),
		RemoveNodes(id), RemoveLink(link), SetProperty(id, "p", nil), MoveNodes(map[string]Position{id: at}),
		Assign(id, "count", word), Arrange(),
		ChangeNode(id, "name", func(n *script.Node) { n.Name = word }),
		ChangeScript("variables", func(s *script.Script) { s.Variables = append(s.Variables, script.Variable{Name: word}) }),
	}
	return commands[rapid.IntRange(0, len(commands)-1).Draw(t, "command")]
}

// withClock makes every reading of the editor's clock that much later than the last.
func withClock(e *Editor, tick time.Duration) *Editor {
	var now time.Time
	e.now = func() time.Time {
		now = now.Add(tick)
		return now
	}
	return e
}

func TestUndoAndRedoVisitEveryVersion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := withClock(Open(script.New("s")), time.Minute)
		text := func() string { return string(e.Script().JSON()) }
		versions := []string{text()}
		at := 0
		saved := text()
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				if e.Do(anyCommand(t)) {
					require.NotEqual(t, versions[at], text())
					versions, at = append(versions[:at+1], text()), at+1
				}
			},
			"undo": func(t *rapid.T) {
				require.Equal(t, at > 0, e.Undo())
				at = max(at-1, 0)
			},
			"redo": func(t *rapid.T) {
				require.Equal(t, at < len(versions)-1, e.Redo())
				at = min(at+1, len(versions)-1)
			},
			"save": func(*rapid.T) {
				e.MarkSaved(e.Script())
				saved = text()
			},
			"": func(t *rapid.T) {
				require.Equal(t, versions[at], text())
				require.Equal(t, saved != text(), e.Dirty())
				for _, link := range e.Script().Links {
					require.NotNil(t, e.Script().Node(link.Source().Node))
					require.NotNil(t, e.Script().Node(link.Target().Node))
				}
			},
		})
	})
}

func oneNode() *Editor {
	s := script.New("s")
	s.Nodes = []script.Node{{ID: "a", Type: "log"}}
	return withClock(Open(s), time.Millisecond)
}

func TestTypingInOneFieldIsOneStep(t *testing.T) {
	e := oneNode()
	for _, typed := range []string{"o", "or", "ord"} {
		e.Do(SetProperty("a", "path", script.Text(typed)))
	}
	e.Do(SetProperty("a", "max_errors", script.Text("5")))
	require.Equal(t, "change max errors", e.UndoLabel())
	require.True(t, e.Undo())
	require.JSONEq(t, `"ord"`, string(e.Script().Node("a").Properties["path"]))
	require.True(t, e.Undo())
	require.False(t, e.Dirty())
	require.Empty(t, e.UndoLabel())
	require.Equal(t, "change path", e.RedoLabel())
}

func TestAnEditMadeWhileSavingStaysUnsaved(t *testing.T) {
	e := oneNode()
	e.Do(SetProperty("a", "path", script.Text("first")))
	beingSaved := e.Script()
	e.Do(SetProperty("a", "path", script.Text("second")))
	e.MarkSaved(beingSaved)
	require.True(t, e.Dirty())
}

func TestFreeIDCountsUp(t *testing.T) {
	s := script.New("s")
	for _, want := range []string{"read", "read_2", "read_3"} {
		require.Equal(t, want, FreeID(s, "file.read"))
		s.Nodes = append(s.Nodes, script.Node{ID: want})
	}
}

func TestAutomaticLayoutNeverStacksNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := script.New("s")
		for _, id := range rapid.Permutation([]string{"a", "b", "c", "d", "e"}).Draw(t, "order") {
			s.Nodes = append(s.Nodes, script.Node{ID: id})
		}

		s.Links = rapid.SliceOf(links).Draw(t, "links")
		positions := Positions(s)
		seen := map[Position]bool{}
		acyclic := true
		for _, node := range s.Nodes {
			seen[positions[node.ID]] = true
		}

		require.Len(t, seen, len(s.Nodes))
		for _, link := range s.Links {
			acyclic = acyclic && link.Source().Node < link.Target().Node
		}

		for _, link := range s.Links {
			require.True(t, !acyclic || positions[link.Source().Node][0] < positions[link.Target().Node][0], fmt.Sprint(link))
		}
	})
}

func TestLinkingDoesNotMoveAutomaticallyPlacedNodes(t *testing.T) {
	s := script.New("s")
	s.Nodes = []script.Node{{ID: "a"}, {ID: "b"}}
	e, before := Open(s), Positions(s)
	e.Do(PutLink(script.Link{From: "a", To: "b"}))
	require.Equal(t, before, Positions(e.Script()))
}
