package jsonl

import (
	"errors"
	"io"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// This file finds the keys that make a file's columns.

var errTooManyKeys = errcode.FileLayout.Errorf("its records have more than %d different keys; "+
	"set records to the array that holds the rows, or turn flatten off", formats.MaxColumns)

// keyFinder gathers the keys of one record after another.
type keyFinder struct {
	*Layout
	keys   map[string]*foundKey
	folded map[string]*caseVariants
	record int // the number of the present one, from 1
}

type foundKey struct {
	hasValue bool
	variants *caseVariants
}

// caseVariants is what the keys that differ only in case have in common.
type caseVariants struct {
	record   int // the latest that has one of them, and which
	key      *foundKey
	distinct bool
}

func (l *Layout) findKeys(text io.Reader, limit int) error {
	r := l.newReader(text)
	f := &keyFinder{Layout: l, keys: map[string]*foundKey{}, folded: map[string]*caseVariants{}}
	var firstFault error
	for f.record = 1; limit == 0 || f.record <= limit; f.record++ {
		raw, line, err := r.record()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		err = f.addRecord(raw)
		if errors.Is(err, errTooManyKeys) {
			return err
		} else if err != nil && firstFault == nil {
			firstFault = errcode.FileLayout.Errorf("no record can be read: line %d %w", line, err)
		}
	}

	if len(l.Keys) == 0 {
		return firstFault
	}

	// An object that is null in some records needs no column besides those of its members.
	l.Keys = slices.DeleteFunc(slices.Clone(l.Keys), func(key string) bool {
		isMember := func(other string) bool { return strings.HasPrefix(other, key+".") }
		return l.Flatten && !f.keys[key].hasValue && slices.ContainsFunc(l.Keys, isMember)
	})
	l.NullKeys = slices.DeleteFunc(slices.Clone(l.Keys), func(key string) bool { return f.keys[key].hasValue })
	return nil
}

func (f *keyFinder) addRecord(raw []byte) error {
	known := len(f.Keys)
	err := f.eachField(raw, f.addField)
	if err != nil { // a broken record adds no column
		for _, key := range f.Keys[known:] {
			delete(f.keys, key)
		}
		f.Keys = f.Keys[:known]
	}
	return err
}

func (f *keyFinder) addField(name []byte, value formats.Cell) error {
	key := f.keys[string(name)]
	if key == nil {
		if formats.HasInvalidBytes(name, f.Decoded) {
			return formats.ErrEncoding
		} else if len(f.Keys) == formats.MaxColumns {
			return errTooManyKeys
		}
		lower := strings.ToLower(string(name))
		if f.folded[lower] == nil {
			f.folded[lower] = &caseVariants{}
		}
		key = &foundKey{variants: f.folded[lower]}
		f.keys[string(name)] = key
		f.Keys = append(f.Keys, string(name))
	}

	key.hasValue = key.hasValue || !isNull(value)
	s := key.variants
	if s.record == f.record && s.key != key && !s.distinct {
		s.distinct = true
		f.DistinctByCase = append(f.DistinctByCase, strings.ToLower(string(name)))
	}

	s.record, s.key = f.record, key
	return nil
}
