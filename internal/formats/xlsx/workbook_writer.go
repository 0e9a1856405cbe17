package xlsx

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Tab is a sheet's place in a workbook.
type Tab struct {
	Name string
	// Checksum is what WriteWorkbook returned for a sheet of the earlier workbook. It is empty for the new sheet.
	Checksum string
}

// ErrSheetGone says that the earlier workbook does not hold a sheet as it was written.
var ErrSheetGone = errors.New("a sheet has been changed or removed")

const sheetFolder = "xl/worksheets/"

// WriteWorkbook writes a workbook of one new sheet, and of sheets that it copies from an earlier workbook.
// It returns the checksum of the new sheet. earlier may be nil if that is the only tab.
func WriteWorkbook(out io.Writer, tabs []Tab, added *Sheet, earlier *zip.Reader) (checksum string, err error) {
	archive := zip.NewWriter(out)
	for i, tab := range tabs {
		part := fmt.Sprintf("%ssheet%d.xml", sheetFolder, i+1)
		if tab.Checksum == "" {
			checksum, err = writeSheet(archive, part, added)
		} else {
			err = copySheet(archive, part, earlier, tab.Checksum)
		}
		if err != nil {
			return "", err
		}
	}

	return checksum, writeOtherParts(archive, tabs)
}

// checksumOf uses what a zip file lists for each part, so that a sheet is found without being unpacked.
func checksumOf(crc uint32, size uint64) string { return fmt.Sprintf("%08x-%d", crc, size) }

func writeSheet(archive *zip.Writer, part string, sheet *Sheet) (checksum string, err error) {
	contents, err := sheet.rows.contents()
	if err != nil {
		return "", err
	}

	out, err := archive.Create(part)
	if err != nil {
		return "", err
	}

	crc := crc32.NewIEEE()
	size, err := io.Copy(io.MultiWriter(out, crc), contents)
	return checksumOf(crc.Sum32(), uint64(size)), err
}

func copySheet(archive *zip.Writer, part string, earlier *zip.Reader, checksum string) error {
	for _, file := range earlier.File {
		if checksumOf(file.CRC32, file.UncompressedSize64) != checksum {
			continue
		}

		packed, err := file.OpenRaw()
		if err != nil {
			return err
		}

		out, err := archive.CreateRaw(&zip.FileHeader{
			Name: part, Method: file.Method, Flags: file.Flags, ReaderVersion: file.ReaderVersion, CreatorVersion: file.CreatorVersion,
			CRC32: file.CRC32, CompressedSize64: file.CompressedSize64, UncompressedSize64: file.UncompressedSize64,
		})
		if err != nil {
			return err
		}

		_, err = io.Copy(out, packed)
		return err
	}

	return ErrSheetGone
}

// writeOtherParts has excelize write all but the sheets, and closes the archive.
// Its own stream writer is not used, because that keeps a large sheet in a temporary file, which outlives a killed process.
func writeOtherParts(archive *zip.Writer, tabs []Tab) error {
	file := excelize.NewFile()
	defer file.Close()

	if _, err := addStyles(file); err != nil {
		return err
	}
	if err := file.SetSheetName(DefaultSheet, tabs[0].Name); err != nil {
		return err
	}
	for _, tab := range tabs[1:] {
		if _, err := file.NewSheet(tab.Name); err != nil {
			return err
		}
	}

	_, err := file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return otherParts{archive} }).WriteToBuffer()
	return err
}

// otherParts takes all of excelize's workbook but its empty sheets.
type otherParts struct{ *zip.Writer }

func (p otherParts) Create(name string) (io.Writer, error) {
	if strings.HasPrefix(name, sheetFolder) {
		return io.Discard, nil
	}
	return p.Writer.Create(name)
}
