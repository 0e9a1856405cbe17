package errcode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Kind is one entry of the catalogue.
type Kind struct {
	Code     string // the message_code variable, such as "STV-2001"
	Name     string // the error_type variable and a reject's code, such as "file_not_found"
	Category string
	Level    string
	Meaning  string
	Remedy   string
}

// Errorf returns an error of this kind. It accepts %w.
func (k *Kind) Errorf(format string, args ...any) error {
	return &kindError{kind: k, error: fmt.Errorf(format, args...)}
}

// Is reports whether err is of this kind.
func (k *Kind) Is(err error) bool { return err != nil && Of(err) == k }

type kindError struct {
	error
	kind *Kind
}

func (e *kindError) Unwrap() error { return errors.Unwrap(e.error) }

// Of returns the outermost kind in err's chain.
func Of(err error) *Kind {
	if e, ok := errors.AsType[*kindError](err); ok {
		return e.kind
	}
	if errors.Is(err, context.Canceled) {
		return Cancelled
	}
	return Unexpected
}

// Trace lists err and its causes, outermost first, one to a line.
func Trace(err error) string {
	var lines []string
	for ; err != nil; err = errors.Unwrap(err) {
		lines = append(lines, err.Error())
	}
	return strings.Join(slices.Compact(lines), "\ncaused by: ")
}

// All returns the catalogue in the order of its codes.
func All() []*Kind {
	return slices.SortedFunc(slices.Values(catalogue), func(a, b *Kind) int { return strings.Compare(a.Code, b.Code) })
}

var catalogue []*Kind

var categories = [...]string{1: "script", 2: "file", 3: "connection", 4: "database", 5: "data", 6: "run", 7: "project"}

// define adds an entry. The number's first digit gives the category.
func define(number int, name, meaning, remedy string) *Kind {
	kind := &Kind{
		Code: fmt.Sprintf("STV-%d", number), Name: name, Category: categories[number/1000],
		Level: "error", Meaning: meaning, Remedy: remedy,
	}
	catalogue = append(catalogue, kind)
	return kind
}
