package delimited

import (
	"bytes"
	"io"

	"stevedore/internal/formats"
)

type reader struct {
	*Layout
	scanner *scanner
	blocks  *blockSplitter // nil if the dialect is not for it
	omitted formats.Omissions
	// NextBlock backs off: misses counts its tries in a row that gave too few rows, and after each it leaves as many rows to Next.
	misses, rowsToSkip int

	checkedFill int // the filling of the scanner's buffer that garbled is about
	garbled     bool
}

// NewReader returns the data rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) {
	r := &reader{Layout: l, scanner: newScanner(text, l.Dialect, firstBufferSize), blocks: newBlockSplitter(l.Shape)}
	err := r.scanner.skipLines(l.lastSkip, &r.omitted)
	for err == nil && r.scanner.line <= l.headerEnd {
		_, err = r.scanner.next()
	}
	if l.Columns == l.Width { // otherwise rows may come with or without the last delimiter
		r.scanner.width, r.scanner.mayBeShort = l.Width, l.PadShort
	}
	return r, err
}

// skipLines passes over physical lines, whatever quotes they hold.
func (s *scanner) skipLines(count int64, omitted *formats.Omissions) error {
	for s.line <= count && (len(s.unread) > 0 || !s.atEOF) {
		if end := s.lineEnd(s.unread); end >= 0 {
			omitted.Add(s.line, formats.AboveHeader, s.unread[:end])
			s.unread = s.unread[end+s.endingAt(s.unread, end):]
			s.line++
			continue
		}
		if len(s.unread) >= formats.MaxRowBytes {
			return formats.TooLong(s.line)
		}
		if err := s.fill(); err != nil {
			return err
		}
	}

	return nil
}

func (r *reader) Omitted() *formats.Omissions { return &r.omitted }

func (r *reader) NextBlock() *formats.Block {
	const fewRows, maxBackoff = 4, 64
	if r.blocks == nil || r.rowsToSkip > 0 || r.mayBeGarbled(nil) {
		return nil
	}

	s, block := r.scanner, &r.blocks.Block
	taken := r.blocks.split(s.unread)
	if block.Len() >= fewRows {
		r.misses = 0
	} else {
		r.rowsToSkip = r.misses
		r.misses = min(r.misses+1, maxBackoff)
	}

	if taken == 0 {
		return nil
	}

	block.FirstLine = s.line
	s.line += int64(block.Len())
	s.unread = s.unread[taken:]
	return block
}

func (r *reader) Next() (*formats.Row, error) {
	for afterBlank := false; ; afterBlank = true {
		row, err := r.scanner.next()
		if err != nil {
			return nil, err
		}

		row.AfterBlank = afterBlank
		if row.Fault != nil {
			return row, nil
		}

		r.rowsToSkip = max(0, r.rowsToSkip-1)
		if r.blocks != nil {
			r.blocks.rowBytes = len(row.Raw)
		}
		if r.Padded {
			unpad(row)
		}

		if isBlank(row.Cells) && (!r.KeepBlankRows || len(row.Cells) < r.Columns) {
			r.omitted.Blank++
			continue
		}

		r.checkWidth(row)
		if r.mayBeGarbled(row.Raw) {
			row.CheckEncoding(r.Decoded)
		}

		return row, nil
	}
}

// mayBeGarbled checks the whole lines of each buffer at once, which is much faster than checking every row.
func (r *reader) mayBeGarbled(justRead []byte) bool {
	s := r.scanner
	if r.checkedFill != s.fills {
		ahead := s.unread
		if !s.atEOF {
			ahead = ahead[:bytes.LastIndexAny(ahead, "\r\n")+1]
		}
		r.checkedFill = s.fills
		r.garbled = formats.HasInvalidBytes(justRead, r.Decoded) || formats.HasInvalidBytes(ahead, r.Decoded)
	}
	return r.garbled
}
