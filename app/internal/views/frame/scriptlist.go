package frame

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Script is one script, in the list or on a tab.
type Script struct {
	Name, Folder    string
	Current, Edited bool
	// Result is how its last run ended. It is empty if it has never run.
	Result Indicator
}

// ScriptList is the project's scripts, in their folders.
type ScriptList struct {
	OnAdd  func()
	OnOpen func(name string)
	OnMenu func(name string, at fyne.Position)

	scripts []Script
	rows    []scriptRow
	folded  map[string]bool
	search  *kit.Entry
	list    *kit.List

	box, searchBox *fyne.Container
}

// scriptRow is a script or, if it has members, a folder.
type scriptRow struct {
	Script
	members []Script
}

// searchFrom is the number of scripts at which the list gets a search field.
const searchFrom = 5

func newScriptList() *ScriptList {
	l := &ScriptList{folded: map[string]bool{}}
	l.list = kit.NewList(nameListRow, l.paintRow)
	l.list.EmptyText = "No script matches."
	l.search = kit.NewEntry("", "Find a script", func(string) { l.listRows() })
	l.search.OnSubmitted = l.openFirst
	l.searchBox = kit.Inset(12, 0, 12, 6, l.search)
	l.box = kit.Pad(0, 6, kit.Column(0, listHeading("SCRIPTS", func() { l.OnAdd() }), l.searchBox, kit.Grow(l.list.Container)))
	return l
}

// usualHeight shows all the scripts, as long as that leaves most of the room to the palette.
func (l *ScriptList) usualHeight(total float32) float32 {
	folders := map[string]bool{"": true}
	for _, s := range l.scripts {
		folders[s.Folder] = true
	}
	rows := len(l.scripts) + len(folders) - 1
	const margins = 12
	height := margins + nameListRow*float32(1+rows)
	if l.searchBox.Visible() {
		height += l.searchBox.MinSize().Height
	}
	return min(height, 0.48*total)
}

func (l *ScriptList) set(scripts []Script) {
	isCurrent := func(s Script) bool { return s.Current }
	before := slices.IndexFunc(l.scripts, isCurrent)
	now := slices.IndexFunc(scripts, isCurrent)
	moved := now >= 0 && (before < 0 || l.scripts[before].Name != scripts[now].Name || l.scripts[before].Folder != scripts[now].Folder)
	if moved {
		delete(l.folded, scripts[now].Folder)
	}

	l.scripts = scripts
	l.searchBox.Hidden = len(scripts) < searchFrom && l.search.Text == ""
	l.listRows()
	if moved {
		l.list.Reveal(max(slices.IndexFunc(l.rows, func(row scriptRow) bool { return row.Current }), 0))
	}
}

// listRows puts the folders first. A search looks in folded ones too.
func (l *ScriptList) listRows() {
	words := strings.Fields(strings.ToLower(l.search.Text))
	byFolder := map[string][]Script{}
	for _, s := range l.scripts {
		text := strings.ToLower(s.Folder + " " + s.Name)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			byFolder[s.Folder] = append(byFolder[s.Folder], s)
		}
	}

	folders := slices.DeleteFunc(slices.Collect(maps.Keys(byFolder)), func(folder string) bool { return folder == "" })
	slices.SortFunc(folders, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
	})
	l.rows = nil
	for _, folder := range append(folders, "") {
		if folder != "" {
			l.rows = append(l.rows, scriptRow{Script: Script{Folder: folder}, members: byFolder[folder]})
		}
		if l.isOpen(folder) {
			for _, s := range byFolder[folder] {
				l.rows = append(l.rows, scriptRow{Script: s})
			}
		}
	}
	l.list.SetCount(len(l.rows))
}

func (l *ScriptList) isOpen(folder string) bool { return !l.folded[folder] || l.search.Text != "" }

func (l *ScriptList) openFirst(query string) {
	if i := slices.IndexFunc(l.rows, func(row scriptRow) bool { return row.members == nil }); i >= 0 && query != "" {
		name := l.rows[i].Name
		l.search.SetText("")
		l.OnOpen(name)
	}
}

func (l *ScriptList) paintRow(f *kit.Frame, area draw.Rect, index int) {
	row := l.rows[index]
	if row.members != nil {
		l.paintFolder(f, area, row)
		return
	}

	tip := row.Name + "\n" + cmp.Or(row.Result.Text, "It has not run yet.")
	hovered := f.Zone(kit.Zone{
		Area: area, Tip: tip, Tap: func() { l.OnOpen(row.Name) }, Menu: func(at fyne.Position) { l.OnMenu(row.Name, at) },
	})
	font, ink := draw.Body, draw.Faint
	if row.Current {
		f.Box(area, draw.Selected, 6)
		font, ink = draw.Strong.In(draw.Blue), draw.Blue
	} else if hovered {
		f.Box(area, draw.Backdrop, 6)
	}

	x, y := area.X+17, area.Center().Y
	if row.Folder != "" {
		x += 14
	}
	right := paintResult(f, row.Result, area.Right()-6, y)
	if row.Edited {
		right = f.TextBefore("edited", right, y, draw.Caption.In(draw.Faint)) - 4
	}
	f.Icon("script", draw.Square(x, y, 15), ink)
	f.Text(font.Fit(row.Name, right-x-15), x+15, y, font)
}

// paintFolder shows, while a folder is closed, the worst result in it.
func (l *ScriptList) paintFolder(f *kit.Frame, area draw.Rect, row scriptRow) {
	flip := func() {
		l.folded[row.Folder] = !l.folded[row.Folder]
		l.listRows()
	}
	if f.Zone(kit.Zone{Area: area, Tap: flip}) {
		f.Box(area, draw.Backdrop, 6)
	}

	y := area.Center().Y
	icon, right := "down", area.Right()-6
	if !l.isOpen(row.Folder) {
		severity := func(s Script) int {
			return slices.Index([]draw.Color{draw.Green, draw.Amber, draw.Pink, draw.Red}, s.Result.Color)
		}
		worst := slices.MaxFunc(row.members, func(a, b Script) int { return cmp.Compare(severity(a), severity(b)) })
		icon, right = "right", paintResult(f, worst.Result, right, y)
	}

	right = f.TextBefore(strconv.Itoa(len(row.members)), right-4, y, draw.Caption.In(draw.Faint))
	f.Icon(icon, draw.Square(area.X+17, y, 14), draw.Faint)
	f.Text(draw.Label.Fit(row.Folder, right-area.X-38), area.X+32, y, draw.Label)
}

// paintResult draws a mark that ends at right, and returns where a text before it may end.
func paintResult(f *kit.Frame, result Indicator, right, y float32) float32 {
	const side = 16
	if result.Icon == "" {
		return right
	}

	mark := draw.Square(right-side/2, y, side)
	f.Box(mark, result.Color, side/2)
	f.Icon(result.Icon, mark.Inset(2), draw.OnAccent)
	return mark.X - 5
}
