package file

import "io"

// givenSource is a file that another step has made, such as the records that Read API has fetched.
func givenSource(name string, contents *io.SectionReader) *source {
	open := func() (io.ReadCloser, error) { return section{io.NewSectionReader(contents, 0, contents.Size())}, nil }
	return &source{name: name, size: contents.Size(), open: open}
}
