// Package welcome is the view that the window starts with when it is given no project.
package welcome

import (
	"io/fs"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/assets"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
)

// View covers the window under the header.
type View struct {
	*fyne.Container
	OnLoadFile, OnCopyTables, OnDraw, OnOpen func()
	OnOpenRecent                             func(path string)
	OnOpenSample                             func(scriptName string)

	recent  []string
	samples []*script.Script
}

const pageWidth, topHeight, rowHeight, gap = 880, 290, 48, 20

// New returns a hidden view.
func New() *View {
	v := &View{}
	names, _ := fs.Glob(assets.Sample(), "*.json") // the pattern is valid, and the files are built in
	for _, name := range names {
		data, _ := fs.ReadFile(assets.Sample(), name)
		if s, err := script.Parse(data); err == nil {
			v.samples = append(v.samples, s)
		}
	}
	v.Container = container.NewStack(kit.NewDrawing(0, 0, v.paint))
	v.Hidden = true
	return v
}

// SetRecent changes the list of project files.
func (v *View) SetRecent(paths []string) {
	v.recent = paths
	v.Refresh()
}

func (v *View) paint(f *kit.Frame) {
	area := f.Area()
	f.Box(area, draw.Backdrop, 0)
	rows := max(min(max(len(v.recent), len(v.samples)), int((area.H-topHeight-70)/rowHeight)), 1)
	listHeight := float32(rows)*rowHeight + 16
	x := (area.W - pageWidth) / 2
	y := max((area.H-topHeight-listHeight-30)*0.42, 12)
	f.Text("What would you like to load?", x, y+18, draw.Title.Scaled(1.6))
	f.Text("Every row is accounted for, and no value changes unless you say so.", x, y+48, draw.Body.In(draw.Muted))

	const half = (pageWidth - gap) / 2
	v.paintDropZone(f, draw.Rect{X: x, Y: y + 76, W: half, H: 190})
	for i, way := range []item{
		{"copy", draw.Teal, "Copy tables…", "A database, with its keys and indexes", v.OnCopyTables},
		{"script", draw.Violet, "Draw a script", "Start on an empty canvas", v.OnDraw},
		{"folder", draw.Amber, "Open a project…", "Scripts, connections and runs, in one .stv file", v.OnOpen},
	} {
		card := draw.Rect{X: x + half + gap, Y: y + 76 + float32(i)*67, W: half, H: 56}
		f.Card(card, draw.Border, 10)
		way.paint(f, card.Inset(4))
	}

	var recent, samples []item
	for _, path := range v.recent {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		recent = append(recent, item{"clock", draw.Blue, name, filepath.Dir(path), func() { v.OnOpenRecent(path) }})
	}

	for _, s := range v.samples {
		samples = append(samples, item{"play", draw.Green, s.Name, s.Comment, func() { v.OnOpenSample(s.Name) }})
	}

	box := draw.Rect{X: x, Y: y + topHeight + 30, W: half, H: listHeight}
	paintList(f, box, "RECENT PROJECTS", recent[:min(len(recent), rows)])
	box.X += half + gap
	paintList(f, box, "SAMPLES", samples[:min(len(samples), rows)])
}

func (v *View) paintDropZone(f *kit.Frame, r draw.Rect) {
	outline := draw.Mix(draw.Blue, draw.Surface, 0.45)
	middle := r.Center()
	if f.Zone(kit.Zone{Area: r, Tap: v.OnLoadFile}) {
		outline = draw.Blue
	}
	f.Card(r, outline, 12)
	f.Tile("file-in", draw.Square(middle.X, r.Y+50, 48), draw.Blue)
	f.TextAround("Drop a CSV, Excel, JSON, XML or Parquet file here", fyne.NewPos(middle.X, r.Y+98), draw.Body)
	button := draw.Rect{X: middle.X - 68, Y: r.Y + 126, W: 136, H: 34}
	f.Box(button, draw.Blue, 6)
	f.TextAround("Load a file…", button.Center(), draw.Strong.In(draw.OnAccent))
}

func paintList(f *kit.Frame, box draw.Rect, title string, items []item) {
	f.Text(title, box.X+2, box.Y-16, draw.Heading)
	f.Card(box, draw.Border, 10)
	if len(items) == 0 {
		kit.PaintEmptyText(f.Pen, box, "Projects that you save or open are listed here.")
	}
	for i, it := range items {
		it.paint(f, draw.Rect{X: box.X + 4, Y: box.Y + 8 + float32(i)*rowHeight, W: box.W - 8, H: rowHeight})
	}
}

type item struct {
	icon          string
	color         draw.Color
	title, detail string
	tap           func()
}

func (it item) paint(f *kit.Frame, row draw.Rect) {
	y := row.Center().Y
	detail := draw.Small.Fit(it.detail, row.W-66)
	zone := kit.Zone{Area: row, Tap: it.tap}
	if detail != it.detail {
		zone.Tip = it.detail
	}
	if f.Zone(zone) {
		f.Box(row, draw.Selected, 7)
	}
	f.Tile(it.icon, draw.Square(row.X+26, y, 32), it.color)
	f.Text(draw.Strong.Fit(it.title, row.W-66), row.X+54, y-9, draw.Strong)
	f.Text(detail, row.X+54, y+9, draw.Small)
}
