// Package api has Read API.
//
// A step fetches all its pages first, and gathers their records in one temporary file. Read file's own step then
// parses that, so that values get the same types and rejects as those of a file.
//
//	request.go, template.go   what is sent
//	caller.go                 one request, or the sample that a preview has kept of it
//	page*.go, envelope.go     a reply's records, and what it says about further pages
//	listing.go, paging.go     all the pages of one request
//	tally.go                  the checks that each record came once
//	recordfile.go, parser.go  from records to rows
//	read.go, incremental*.go  the step with no input, and its watermark
//	eachrow*.go               the step that makes a request for each input row
package api

import "stevedore/components"

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{readSpec()} }
