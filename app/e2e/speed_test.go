package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// threadTime is the processor time that the UI thread, which is the program's first, has used.
func (d *desktop) threadTime() time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/schedstat", d.designer.Process.Pid))
	require.NoError(d.t, err)
	nanoseconds, err := strconv.ParseInt(strings.Fields(string(stat))[0], 10, 64)
	require.NoError(d.t, err)
	return time.Duration(nanoseconds)
}

// measure reports the UI thread's mean time for a step, its painting included. The probe tells when a step has been painted,
// so no two steps share a frame; what the probe itself costs is measured too, and taken off.
func (d *desktop) measure(b *testing.B, unit string, step func(i int) []string) {
	const steps = 24
	mean := func(do func(i int)) float64 {
		before := d.threadTime()
		for i := range steps {
			do(i)
		}
		return float64(d.threadTime()-before) / float64(time.Millisecond) / steps
	}
	probing := mean(func(int) { d.read() })
	b.ReportMetric(mean(func(i int) { d.act(step(i)...) })-probing, unit)
	b.ReportMetric(0, "ns/op")
}

func (d *desktop) importScript(s *script.Script) {
	d.write("script.json", string(s.JSON()))
	d.command("import", "script.json", "--project", "speed.stv")
}

// thousandNodes are 25 chains of 40.
func thousandNodes() *script.Script {
	s := script.New("Large")
	for i := range 1000 {
		node := script.Node{ID: fmt.Sprint("n", i), Type: "limit", Name: fmt.Sprint("Step ", i)}
		if i%40 == 0 {
			node.Type = "rows"
			node.Set("columns", []byte(`[{"name":"id"}]`))
		} else {
			s.Links = append(s.Links, script.Link{From: fmt.Sprint("n", i-1), To: node.ID})
		}
		s.Nodes = append(s.Nodes, node)
	}
	return s
}

// onEachDriver measures twice. Mesa's software OpenGL does a graphics card's work on the UI thread;
// with its driver that draws nothing, what is left is the time of Stevedore, Fyne and the OpenGL calls.
func onEachDriver(b *testing.B, run func(*testing.B, *desktop)) {
	for _, driver := range [][2]string{{"null-gl", "GALLIUM_NOOP=true"}, {"software-gl", "GALLIUM_NOOP=false"}} {
		b.Run(driver[0], func(b *testing.B) {
			d := newDesktop(b)
			d.env = append(d.env, driver[1])
			run(b, d)
		})
	}
}

func BenchmarkCanvasOfAThousandNodes(b *testing.B)  { onEachDriver(b, measureCanvas) }
func BenchmarkLineageOfAThousandNodes(b *testing.B) { onEachDriver(b, measureLineage) }
func BenchmarkGridOfAMillionRows(b *testing.B)      { onEachDriver(b, measureGrid) }

func (d *desktop) openAtStep500(s *script.Script) {
	d.importScript(s)
	d.start("speed.stv")
	d.expect("1,000 components")
	d.keys("ctrl+0")
	d.pick("step 500")
}

// measureLineage joins the chains into one, so that a column's path passes through every card.
func measureLineage(b *testing.B, d *desktop) {
	s := thousandNodes()
	s.Layout = map[string][2]float64{}
	for id, at := range edit.Positions(s) {
		s.Layout[id] = at
	}
	s.Nodes[0].Set("columns", []byte(`[{"name":"first"},{"name":"second"}]`))
	for i := 40; i < len(s.Nodes); i += 40 {
		s.Nodes[i].Type = "limit"
		s.Nodes[i].Properties = nil
		s.Links = append(s.Links, script.Link{From: s.Nodes[i-1].ID, To: s.Nodes[i].ID})
	}
	for i := range s.Nodes[1:] {
		s.Nodes[i+1].Set("count", []byte("1"))
	}

	d.openAtStep500(s)
	d.click("first")
	d.expect("“first” comes from first in Step 0")
	d.measure(b, "trace-ms", func(i int) []string { return []string{"key", []string{"Down", "Up"}[i%2]} })
	measureGestures(b, d)
}

func measureCanvas(b *testing.B, d *desktop) {
	d.openAtStep500(thousandNodes())
	measureGestures(b, d)
}

func measureGestures(b *testing.B, d *desktop) {
	card := d.findIn("Step 500", func(at fyne.Position) bool { return at.X < inspectorLeft }, func() {})
	drag := func(unit string) {
		d.point(card)
		d.act("mousedown", "1")
		d.measure(b, unit, func(int) []string { return []string{"mousemove_relative", "5", "4"} })
		d.act("mouseup", "1")
		d.keys("ctrl+z")
	}
	drag("drag-ms")
	d.point(card)
	d.act("keydown", "ctrl")
	// From 100% to 20%, back, and out again.
	d.measure(b, "zoom-ms", func(i int) []string { return []string{"click", []string{"5", "4", "5"}[i/8]} })
	d.act("keyup", "ctrl")
	d.expect("20%")
	drag("drag-at-20%-ms")
}

func measureGrid(b *testing.B, d *desktop) {
	var rows strings.Builder
	rows.WriteString("id,qty\n")
	for i := range 1_000_000 {
		fmt.Fprintf(&rows, "%d,bad%d\n", i, i)
	}

	d.write("bad.csv", rows.String())
	d.commandEnding(3, "load", "bad.csv", "--column", "qty:integer",
		"--to", "sqlite:dw.db", "--table", "t", "--max-errors", "-1", "--project", "speed.stv")
	d.start("speed.stv")
	d.keys("ctrl+r")
	d.click("Run 1", "Show", "Error data")
	d.expect("1,000,000")
	d.click("bad1")
	d.keys("End")
	d.point(d.find("bad999997"))
	d.measure(b, "scroll-ms", func(int) []string { return []string{"click", "4"} })
	require.NotContains(b, d.text(), " bad999998 ")
}

func BenchmarkFirstFrame(b *testing.B) {
	d := newDesktop(b)
	d.start(filepath.Join(d.dir, "speed.stv"))
	b.ReportMetric(float64(d.firstFrame.Milliseconds()), "first-frame-ms")
	b.ReportMetric(0, "ns/op")
}
