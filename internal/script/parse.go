package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"stevedore/connectors/errcode"
)

// MaxBytes bounds a script file. A script of a thousand nodes takes under 1 MB.
const MaxBytes = 16 << 20

// SyntaxError is an error in a script's JSON.
type SyntaxError struct {
	Line   int // 0 if unknown
	Reason string
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.Reason
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Reason)
}

// Parse reads a script's JSON form. It checks the shape only; the engine checks the meaning.
func Parse(data []byte) (*Script, error) {
	if len(data) > MaxBytes {
		return nil, errcode.InvalidScript.Errorf("a script may be at most %d MB", MaxBytes>>20)
	}

	// The version comes first, because a newer script may hold keys that this program would refuse.
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, LocateError(data, err)
	}

	if head.Format > Format {
		return nil, errcode.NewerFormat.Errorf("the script has format %d and this program reads up to %d; upgrade Stevedore",
			head.Format, Format)
	}

	if head.Format < 1 {
		return nil, errcode.InvalidScript.Errorf(`this is not a Stevedore script: it needs "format": %d`, Format)
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var script Script
	if err := decoder.Decode(&script); err != nil {
		return nil, LocateError(data, err)
	}

	return &script, nil
}

// LocateError turns an error from decoding some JSON into one that has a SyntaxError, with the line if that can be found.
func LocateError(data []byte, err error) error {
	offset := -1
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = int(e.Offset) - 1
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = int(e.Offset) - 1
		reason = fmt.Sprintf("%q cannot be a JSON %s", e.Field, e.Value)
		if e.Field == "" {
			reason = "a script is a JSON object, and this is a JSON " + e.Value
		}
	} else if _, quoted, ok := strings.Cut(reason, `"`); ok {
		// An unknown key or type comes with no offset, but it is quoted.
		word, _, _ := strings.Cut(quoted, `"`)
		offset = bytes.Index(data, []byte(`"`+word+`"`))
	}

	line := 0
	if offset >= 0 {
		line = 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
	}

	return errcode.InvalidScript.Errorf("%w", &SyntaxError{Line: line, Reason: reason})
}
