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

// This file learns from the input how its values are spelled.

// family is the files with one delimiter and one header. Only those are taken to spell numbers and dates alike.
type family struct {
	sources       []*source
	commaLikely   bool
	sample, whole []locale.Habits // by column; whole is nil until it is known
}

func (t *typeInference) findFamilies() {
	byLayout := map[string]*family{}
	for _, s := range t.columns.sources {
		delimiter := ""
		if s.cutting.Delimited != nil {
			delimiter = s.cutting.Delimited.Delimiter
		}
		layout := strconv.Quote(delimiter) + strconv.FormatBool(s.storesNumbers()) + strings.Join(s.Names, "\x00")
		if byLayout[layout] == nil {
			byLayout[layout] = &family{commaLikely: delimiter == ";", sample: make([]locale.Habits, len(t.columns.schema))}
			t.families = append(t.families, byLayout[layout])
		}
		s.family = byLayout[layout]
		s.family.sources = append(s.family.sources, s)
	}
}

// sampleRows is how many rows of a family the types are proposed from while a script is designed.
// Fewer will do once they take sampleBytes.
const sampleRows, sampleBytes = 5000, 8 << 20

// surveyAll gives each family its sample, and returns the profiles of its columns.
func (t *typeInference) surveyAll(ctx context.Context, limit int, sampleIsEnough bool) (map[*family][]*locale.Profile, error) {
	t.findFamilies()
	all := map[*family][]*locale.Profile{}
	for _, f := range t.families {
		profiles, complete, err := t.survey(ctx, f, limit)
		if err != nil {
			return nil, err
		}
		all[f], f.sample = profiles, f.learn(profiles)
		if complete || sampleIsEnough {
			f.whole = f.sample
		}
	}
	return all, nil
}

func (f *family) learn(profiles []*locale.Profile) []locale.Habits {
	f.commaLikely = locale.Compare(profiles) || f.commaLikely
	habits := make([]locale.Habits, len(profiles))
	for i, profile := range profiles {
		habits[i] = profile.Habits()
	}
	return habits
}

// wholeHabits makes one more pass over a family, the first time that a value's spelling needs it.
func (t *typeInference) wholeHabits(ctx context.Context, f *family, column int) locale.Habits {
	if f.whole == nil {
		profiles, _, err := t.survey(ctx, f, 0)
		f.whole = f.learn(profiles)
		t.surveyErr = err
	}
	return f.whole[column]
}

// survey profiles the columns that are not known to be text, over a number of rows or, with 0, all.
func (t *typeInference) survey(ctx context.Context, f *family, limit int) (profiles []*locale.Profile, complete bool, err error) {
	profiles = make([]*locale.Profile, len(t.columns.schema))
	blanks := make([]blanks, len(t.columns.schema))
	for i := range profiles {
		profiles[i], blanks[i] = &locale.Profile{}, t.columns.blanksOf(i)
	}
	if len(t.surveyed) == 0 {
		return profiles, true, nil
	}
	complete, err = eachRow(ctx, f.sources, limit, func(s *source, row *formats.Row) error {
		for _, i := range t.surveyed {
			if row.Fault == nil {
				blanks[i].addTo(profiles[i], s.cutting.cell(row, i), row.Line, s.storesNumbers() && i < len(s.cutting.Cells))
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
		} else if err != nil {
			return false, cmp.Or(ctx.Err(), err)
		}
	}
	return true, nil
}
