package builtinapi

import "stevedore/internal/script"

// DataSourceReader is a components.LineageProvider that reads the data source which one of its properties names.
type DataSourceReader interface {
	// UseDataSource is called before Lineage.
	UseDataSource(source script.Source)
}
