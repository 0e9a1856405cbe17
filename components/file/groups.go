package file

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// This file learns from the input how its numbers and dates are written.

// fileGroup is the files with one delimiter and one header. Only those are taken to write numbers and dates alike.
type fileGroup struct {
	sources       []*source
	commaLikely   bool
	sample, whole []locale.Conventions // by column; whole is nil until it is known
	profiles      []*locale.Profile    // that the sample is from
}

func (t *typeInference) groupFiles() {
	byLayout := map[string]*fileGroup{}
	for _, s := range t.columns.sources {
		delimiter := ""
		if s.rowLayout.Delimited != nil {
			delimiter = s.rowLayout.Delimited.Delimiter
		}
		layout := strconv.Quote(delimiter) + strconv.FormatBool(s.storesNumbers()) + strings.Join(s.Names, "\x00")
		if byLayout[layout] == nil {
			byLayout[layout] = &fileGroup{commaLikely: delimiter == ";", sample: make([]locale.Conventions, len(t.columns.schema))}
			t.groups = append(t.groups, byLayout[layout])
		}
		s.group = byLayout[layout]
		s.group.sources = append(s.group.sources, s)
	}
}

// sampleRows is how many rows of a group the types are proposed from while a script is designed.
// Fewer will do once they take sampleBytes.
const sampleRows, sampleBytes = 5000, 8 << 20

// profileGroups gives each group the profiles of its columns, and its sample.
func (t *typeInference) profileGroups(ctx context.Context, limit int, sampleIsEnough bool) error {
	t.groupFiles()
	t.hasValue = make([]bool, len(t.columns.schema))
	for _, f := range t.groups {
		profiles, complete, err := t.profileGroup(ctx, f, limit)
		if err != nil {
			return err
		}
		t.isSampled = t.isSampled || !complete
		f.profiles = profiles
		f.sample = f.learnHabits(profiles)
		if complete || sampleIsEnough {
			f.whole = f.sample
		}
	}

	return nil
}

func (f *fileGroup) learnHabits(profiles []*locale.Profile) []locale.Conventions {
	f.commaLikely = locale.Compare(profiles) || f.commaLikely
	habits := make([]locale.Conventions, len(profiles))
	for i, profile := range profiles {
		habits[i] = profile.Conventions()
	}
	return habits
}

// wholeHabits makes one more pass over a group, the first time that the sample cannot tell how to read a value.
func (t *typeInference) wholeHabits(ctx context.Context, f *fileGroup, column int) locale.Conventions {
	if f.whole == nil {
		profiles, _, err := t.profileGroup(ctx, f, 0)
		f.whole = f.learnHabits(profiles)
		t.profileErr = err
	}
	return f.whole[column]
}

// profileGroup profiles the columns that are not known to be text, over a number of rows or, with 0, all.
func (t *typeInference) profileGroup(ctx context.Context, f *fileGroup, limit int) (profiles []*locale.Profile, complete bool, err error) {
	profiles = make([]*locale.Profile, len(t.columns.schema))
	nulls := make([]nullRules, len(t.columns.schema))
	for i := range profiles {
		profiles[i] = &locale.Profile{}
		nulls[i] = t.columns.nullRulesOf(i)
	}

	if len(t.profiled) == 0 {
		return profiles, true, nil
	}

	complete, err = eachRow(ctx, f.sources, limit, func(s *source, row *formats.Row) error {
		for _, i := range t.profiled {
			if row.Fault != nil {
				continue
			}
			cell := s.rowLayout.cell(row, i)
			nulls[i].addTo(profiles[i], cell, row.Line, s.storesNumbers() && i < len(s.rowLayout.Cells))
			if !t.hasValue[i] {
				t.hasValue[i] = !nulls[i].isNull(cell.Text, cell.Quoted || cell.Form == formats.Hex, true)
			}
		}
		return nil
	})
	return profiles, complete, err
}

var errEnoughRows = errors.New("enough rows have been read")

// eachRow passes on some files' first rows or, with a limit of 0, all. It tells whether there are no more.
func eachRow(ctx context.Context, sources []*source, limit int, use func(*source, *formats.Row) error) (complete bool, err error) {
	count, size := 0, 0
	for _, s := range sources {
		_, err := s.copyRows(&pass{stopped: ctx.Err}, formats.RowSink(func(row *formats.Row) error {
			if err := ctx.Err(); err != nil { // a short line may stand for thousands of cells
				return err
			}
			count++
			if limit > 0 && (count > limit || size > sampleBytes) {
				return errEnoughRows
			}
			size += len(row.Raw)
			return use(s, row)
		}))
		if errors.Is(err, errEnoughRows) {
			return false, nil
		}
		if err != nil {
			return false, cmp.Or(ctx.Err(), err)
		}
	}

	return true, nil
}
