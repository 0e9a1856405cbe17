package history

// Sheet is a sheet that a stage has put in a workbook.
type Sheet struct {
	Workbook Path   `json:"Workbook"` // with the name of the sheet, and the node that wrote it
	Stage    string `json:"Stage"`    // the key of that node's stage
	Checksum string `json:"Checksum"`

	// Position is where the node stands in its script, after the positions of the nodes that called that script.
	Position []int `json:"Position"`
	// Sequence rises with each sheet of the workbook. It orders those that one node writes in a loop.
	Sequence int `json:"Sequence"`
}
