package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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

	if head.Format > NewestFormat {
		return nil, errcode.NewerFormat.Errorf("the script has format %d and this program reads up to %d; upgrade Stevedore",
			head.Format, NewestFormat)
	}

	if head.Format < 1 {
		return nil, errcode.InvalidScript.Errorf(`this is not a Stevedore script: it needs "format": %d`, Format)
	}

	var script Script
	if err := Decode(data, &script); err != nil {
		return nil, err
	}

	script.Schema = ""
	script.Format = Format
	script.mapValues(fromLines)
	return &script, nil
}

// ParseSource reads a data source that is a file of its own.
func ParseSource(data []byte) (Source, error) {
	var source Source
	err := Decode(data, &source)
	return source.mapValues(fromLines), err
}

// Decode reads a file's one JSON value into a struct. An unknown key is an error, and an error has its line.
func Decode[T any](data []byte, into *T) error {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil { // a Decoder would ignore what follows the value
		return LocateError(data, err)
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return LocateError(data, err)
	}
	return nil
}

// CheckKeys finds a key that one object has twice, as a merge line by line can leave. One of its values would be ignored.
// It is for files: what a project has stored must always open.
func CheckKeys(data []byte) error {
	_, err := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true)).ReadValue()
	twice, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || !errors.Is(err, jsontext.ErrDuplicateName) { // decoding reports any other fault
		return nil
	}

	line := 1 + bytes.Count(data[:twice.ByteOffset], []byte("\n"))
	reason := fmt.Sprintf("%q is there twice; remove the one that is wrong", twice.JSONPointer.LastToken())
	return errcode.InvalidScript.Errorf("%w", &SyntaxError{Line: line, Reason: reason})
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
			reason = "the file must hold a JSON object, and this is a JSON " + e.Value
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
