package history

// FileOffer is what one source has done with the files of its paths.
type FileOffer struct {
	Node     string `json:"node"` // its id, after the prefix of its script's stage keys
	Patterns []Path `json:"patterns"`
	// IsListing says that it has only listed or copied them.
	IsListing bool `json:"is_listing,omitempty"`
	// Found are the files that it set out to read, and Offered those that it has read whole, or that were loaded already.
	Found   []FileVersion `json:"found,omitempty"`
	Offered []FileVersion `json:"offered,omitempty"`
	// LoadedBefore are those of Found that an earlier run has loaded.
	LoadedBefore []FileVersion `json:"loaded_before,omitempty"`
	// IsLoaded says that the rows of Offered have gone wherever the script sends them.
	IsLoaded bool `json:"is_loaded,omitempty"`

	// Archived are those of Found that a later stage is to take away. A load of them is put on record.
	Archived []FileVersion `json:"archived,omitempty"`
	// Writers has the key of each node that must have committed before such a file counts as loaded, by the node's id.
	Writers map[string]string `json:"writers,omitempty"`
}

// FileVersion tells one version of a file from all others.
type FileVersion struct {
	Address string `json:"address"`
	Version string `json:"version"`
}

// LoadedFiles says that a writer has committed the rows of some files, which are yet to be archived.
type LoadedFiles struct {
	Source string        `json:"source"` // the id of the node that read them
	Writer string        `json:"writer"` // its key; empty for one that commits as it goes, and has begun
	Files  []FileVersion `json:"files"`
	Count  int           `json:"count"` // of Files, before any was archived
}
