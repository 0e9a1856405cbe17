package panels

import (
	"log/slog"
	"time"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
)

// Log lists a run's log.
type Log struct {
	gridTab
	Question *kit.Question
	entries  []runreport.LogEntry
}

func newLog() *Log {
	l := &Log{gridTab: newGridTab("Log")}
	l.Question, l.Content = kit.NewQuestion(l.Content)
	l.grid.OnOpen = func(row int) { kit.ShowMessage(kit.CanvasOf(l.grid), "Log message", l.entries[row].Message) }
	return l
}

// Show lists the entries, and keeps the newest in view unless the user has picked one.
func (l *Log) Show(entries []runreport.LogEntry, title func(node string) string) {
	if len(entries) == 0 {
		l.ShowEmpty("This run has logged nothing.")
		return
	}
	l.entries = entries
	l.grid.SetSource(kit.Headings("Time", "Level", "Component", "Message"), len(entries), func(row int) []kit.Cell {
		entry := entries[row]
		return []kit.Cell{dim(entry.Time.Local().Format(time.TimeOnly)), level(entry.Level), plain(title(entry.Node)), plain(entry.Message)}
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
