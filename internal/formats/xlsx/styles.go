package xlsx

import (
	"sync"

	"github.com/xuri/excelize/v2"

	"stevedore/connectors/record"
)

// styles are the numbers of the cell styles. Every workbook has the same, so that a sheet can be copied from one to another.
type styles struct {
	byKind map[record.Kind]int
	header int
}

var timeFormats = map[record.Kind]string{record.Date: "yyyy-mm-dd", record.Time: "hh:mm:ss", record.Timestamp: "yyyy-mm-dd hh:mm:ss"}

var styleNumbers = sync.OnceValues(func() (styles, error) {
	file := excelize.NewFile()
	defer file.Close()
	return addStyles(file)
})

func addStyles(file *excelize.File) (added styles, err error) {
	added.byKind = map[record.Kind]int{}
	for _, kind := range []record.Kind{record.Date, record.Time, record.Timestamp} {
		added.byKind[kind], err = file.NewStyle(&excelize.Style{CustomNumFmt: new(timeFormats[kind])})
		if err != nil {
			return styles{}, err
		}
	}

	const textFormat = 49 // Excel's own number for "@"
	added.byKind[record.Text], err = file.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return styles{}, err
	}

	added.header, err = file.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &excelize.Font{Bold: true, Family: "Calibri", Size: 11}})
	return added, err
}
