package scriptfile

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
)

// ReadText returns a file that people edit and git merges: a script, a test or SQL. It refuses one with conflict markers.
// The error for a missing file is fs.ErrNotExist.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("%w", err)
	}
	defer file.Close()

	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, script.MaxBytes+1))
	switch {
	case err != nil:
		return nil, errcode.FileUnreadable.Errorf("%w", err)
	case len(data) > script.MaxBytes:
		return nil, errcode.InvalidScript.Errorf("%s may be at most %d MB", path, script.MaxBytes>>20)
	}

	return data, CheckMerged(path, data)
}

// CheckMerged refuses a file's contents if git has left conflict markers in them.
func CheckMerged(path string, data []byte) error {
	if line := conflictLine(data); line > 0 {
		return errcode.MergeConflict.Errorf("%s has git's conflict markers at line %d; resolve the conflict, and try again", path, line)
	}
	return nil
}

const conflictMarker = `(?m)^(<{7}|>{7})( |\r?$)`

// conflictLine returns the line of the first marker, or 0.
func conflictLine(data []byte) int {
	if !bytes.Contains(data, []byte("<<<<<<<")) && !bytes.Contains(data, []byte(">>>>>>>")) {
		return 0
	}
	at := regexp.MustCompile(conflictMarker).FindIndex(data)
	if at == nil {
		return 0
	}
	return 1 + bytes.Count(data[:at[0]], []byte("\n"))
}

// SurvivesAsFile tells whether a text is more than spaces, and would come back unchanged from a file.
func SurvivesAsFile(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.HasPrefix(text, "\uFEFF") && conflictLine([]byte(text)) == 0
}
