package builtinapi

import "stevedore/components"

// PathUser is a Step that says which files it reads and writes, so that the engine can keep them apart.
// It is asked once the properties are set, before Prepare. In validation, a property whose value is not yet known is left unset.
type PathUser interface {
	Paths(node components.Node) []PathUse
}

// SheetProperty is the property that names the sheet of a workbook.
const SheetProperty = "sheet"

// PathUse is a file that a step writes, or a file, folder or wildcard that it reads. One with no Path is ignored.
type PathUse struct {
	Property   string
	Path       string
	Connection string // of a path in a store
	Writes     bool
	ErrorData  bool // it is written, and holds rejects

	// Sheet is set for a workbook, which the writers of other sheets may share. It comes from the SheetProperty.
	Sheet string
	// IsSplit says that Path has placeholders, which the rows fill in.
	IsSplit bool
}
