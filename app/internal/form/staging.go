package form

import "fyne.io/fyne/v2"

// Staging is what the editors of a data source and its schemas need.
type Staging interface{}

func (f *field) dataSource() fyne.CanvasObject    { return f.text(FromText) }
func (f *field) stagedSchemas() fyne.CanvasObject { return f.list() }
