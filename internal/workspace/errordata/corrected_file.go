package errordata

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
	"stevedore/internal/formats/xlsx"
)

// correctedFile is an export that has come back, with what it shows about how it was saved.
type correctedFile struct {
	batch *record.Batch
	// isDelimited says that its cells have no types, so that a spreadsheet may have respelled any of them.
	isDelimited   bool
	hasSemicolons bool
	// stored has the cells of a workbook that are numbers or dates, and no longer text.
	stored map[cellPlace]bool
}

type cellPlace struct {
	line   int64
	column int
}

func examine(path string, batch *record.Batch) (*correctedFile, error) {
	f := &correctedFile{batch: batch, stored: map[cellPlace]bool{}}
	file, err := os.Open(path)
	if err != nil {
		return nil, errcode.FileLayout.Errorf("the corrections must be in one file on this computer: %w", err)
	}
	defer file.Close()

	switch naming := formats.NamingOf(path); {
	case naming.Compression == formats.Zip:
		return nil, errcode.FileLayout.Errorf("the corrections must be one file, not an archive; unzip %s", path)
	case naming.Format == formats.JSONLines, naming.Format == formats.JSON, naming.Format == formats.Parquet:
		return f, nil
	case naming.Format == formats.Excel && naming.Compression == formats.Uncompressed:
		return f, f.findStoredCells(file)
	default:
		f.isDelimited = true
		return f, f.findDelimiter(file, naming.Compression)
	}
}

func (f *correctedFile) findDelimiter(file io.Reader, compression string) error {
	text, err := formats.Decompress(file, compression)
	if err != nil {
		return err
	}
	defer text.Close()

	header, _ := bufio.NewReader(text).ReadSlice('\n') // the start of a long one is enough
	f.hasSemicolons = strings.Count(string(header), ";") > strings.Count(string(header), ",")
	return nil
}

func (f *correctedFile) findStoredCells(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}

	layout, err := xlsx.FindLayout(file, info.Size(), xlsx.Options{Options: headerline.Options{Header: true}})
	if err != nil {
		return err
	}

	rows, err := layout.NewReader(file, info.Size())
	for err == nil {
		var row *formats.Row
		row, err = rows.Next()
		for i := 0; err == nil && i < len(row.Cells); i++ {
			if row.Cells[i].Form != formats.Written {
				f.stored[cellPlace{row.Line, i}] = true
			}
		}
	}

	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// errUnreadable describes a row of the file that could not be read. Read file's own advice names properties, which an import lacks.
func errUnreadable(path string, row record.Reject) error {
	if row.Code == errcode.InvalidEncoding.Name {
		return errcode.InvalidEncoding.Errorf("%s line %d is not in UTF-8; %s", path, row.Line, saveAgain)
	}
	problem, _, _ := strings.Cut(row.Reason, "; ")
	return errcode.FileLayout.Errorf("%s line %d %s; correct that line, or %s", path, row.Line, problem, saveAgain)
}

const saveAgain = `save the file again as "CSV UTF-8" or as .xlsx`

// withoutPropertyAdvice does the same for a file that could not be read at all.
func withoutPropertyAdvice(err error) error {
	problem, advice, _ := strings.Cut(err.Error(), "; ")
	if !strings.Contains(advice, "set ") && !strings.Contains(advice, "turn on ") {
		return err
	}
	return errcode.Of(err).Errorf("%s; keep only the exported table, with no merged cells, and %s", problem, saveAgain)
}
