package panels

import (
	"log/slog"
	"time"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
)

// Log lists a run's log.
type Log struct {
	gridTab
	entries []runreport.LogEntry
	names   labels.Names
}

func newLog() *Log {
	l := &Log{gridTab: newGridTab("Log")}
	l.grid.WrapsLast = true
	l.grid.OnOpen = func(row int) { kit.ShowMessage(kit.CanvasOf(l.grid), "Log message", l.message(row)) }
	return l
}

func (l *Log) message(row int) string {
	entry := l.entries[row]
	switch {
	case entry.Level == slog.LevelInfo.String(): // it may be SQL, or the user's own words
		return entry.Message
	case entry.Node == "":
		return l.names.Message(entry.Message)
	}
	return l.names.Reword(entry.Node, entry.Message)
}

// ShowLog lists a run's log, and counts its warnings on the tab.
func (p *Panels) ShowLog(entries []runreport.LogEntry, warnings int, names labels.Names) {
	p.count(&p.Log.Tab, int64(warnings), draw.Amber)
	p.Log.show(entries, names)
}

// show keeps the newest entry in view unless the user has picked one.
func (l *Log) show(entries []runreport.LogEntry, names labels.Names) {
	if len(entries) == 0 {
		l.ShowEmpty("This run has logged nothing.")
		return
	}
	l.entries = entries
	l.names = names
	l.grid.SetSource(kit.Headings("Time", "Level", "Component", "Message"), len(entries), func(row int) []kit.Cell {
		entry := entries[row]
		at := entry.Time.Local().Format(time.TimeOnly)
		return []kit.Cell{dim(at), level(entry.Level), plain(names.Title(entry.Node)), plain(l.message(row))}
	})
	if l.grid.Selected() < 0 {
		l.grid.Reveal(len(entries) - 1)
	}
}

var (
	errorCell   = kit.Cell{Text: "Error", Icon: "fail", Color: draw.Red}
	warningCell = kit.Cell{Text: "Warning", Icon: "warning", Color: draw.Amber}
)

func level(name string) kit.Cell {
	switch name {
	case slog.LevelError.String():
		return errorCell
	case slog.LevelWarn.String():
		return warningCell
	case slog.LevelDebug.String():
		return dim("Debug")
	}
	return dim("Info")
}
