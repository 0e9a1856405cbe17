package designer

import (
	"context"
	"slices"

	"stevedore/app/internal/views/dialogs"
	"stevedore/internal/script"
)

func asking(ctx context.Context) context.Context { return mayAsk(ctx, true) }

func (d *designer) sourceEditor() dialogs.SourceEditor {
	return dialogs.SourceEditor{Dialogs: d.dialogs(), Asking: asking}
}

func (d *designer) showLedger() { d.dialogs().Ledger(asking) }

func (d *designer) dataCommands() []command {
	return []command{
		{"Data sources…", "", func() { d.sourceEditor().List() }, false},
		{"Ledger of loaded files…", "", d.showLedger, false},
		{"Watermarks…", "", func() { d.dialogs().Watermarks() }, false},
	}
}

func hasSource(sources []script.Source, name string) bool {
	return slices.ContainsFunc(sources, func(s script.Source) bool { return s.Name == name })
}

func (a surroundings) Sources() []script.Source {
	sources := slices.Clone(a.Script("").Sources)
	for _, source := range a.d.project.Settings.Sources {
		if !hasSource(sources, source.Name) {
			sources = append(sources, source)
		}
	}
	return sources
}

func (a surroundings) EditSource(name string, saved func(name string)) {
	if hasSource(a.Script("").Sources, name) {
		a.d.toast.Warn("This script carries " + name + " in its own code, which comes before the project's. Edit it under Code.")
		return
	}
	a.d.sourceEditor().Edit(name, saved)
}

func (a surroundings) ShowLedger() { a.d.showLedger() }
