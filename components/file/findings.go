package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/profile"
)

// This file tells a person what Prepare has found.

// Findings describes the first file, as far as Prepare got with it.
func (r *reader) Findings() (found profile.Findings) {
	if len(r.columns.sources) == 0 {
		return found
	}

	first := r.columns.sources[0]
	found.Format = r.formatOf(first.name)
	found.HeaderLine = first.HeaderLine
	found.Sheet = first.Sheet
	found.Sheets = first.Sheets
	if slices.Contains(textFormats, found.Format) {
		found.Encoding = first.encodingName()
	}
	if shape := first.rowLayout.Delimited; shape != nil {
		found.Delimiter = shape.Delimiter
	}
	if r.parser.converters == nil {
		return found
	}

	found.Columns = r.foundColumns()
	r.addConventions(&found)
	return found
}

// LeftOut counts the lines that were no data.
func (r *reader) LeftOut() int64 { return r.leftOut }

func (s *source) encodingName() string {
	if s.markedEncoding != "" || s.encoding == nil {
		return cmp.Or(s.markedEncoding, formats.UTF8)
	}
	name, _ := htmlindex.Name(s.encoding) // it came from that index
	return name
}

func (r *reader) foundColumns() (columns []profile.FoundColumn) {
	first := r.columns.sources[0]
	for _, field := range r.columns.originals {
		columns = append(columns, profile.FoundColumn{Original: field.Name})
	}

	for i, at := range r.columns.kept {
		columns[at].Name = r.columns.schema[i].Name
		columns[at].Type = r.columns.schema[i].Type
		columns[at].Doubt = r.inference.doubts[i]
		if given := r.columns.columnOptions(i).Type; given != nil && given.Kind.IsNumeric() {
			columns[at].ChangedCode = first.group.profiles[i].Code()
		}
	}

	return columns
}

// addConventions adds the date order and the decimal mark, or asks for them.
func (r *reader) addConventions(found *profile.Findings) {
	group := r.inference.groups[0]
	var dateDoubt, numberDoubt string
	for i, field := range r.columns.schema {
		values, options := group.profiles[i], r.columns.localeOf(i, group)
		mark, order := values.ConventionsAs(field.Type)
		if mark != 0 {
			found.DecimalMark = merged(found.DecimalMark, string(rune(mark)))
		}
		if order != "" {
			found.DateOrder = merged(found.DateOrder, string(order))
		}

		if r.columns.columnOptions(i).Format == "" {
			dateDoubt = cmp.Or(dateDoubt, inColumn(field, values.DateOrderDoubt(options)))
			numberDoubt = cmp.Or(numberDoubt, inColumn(field, values.DecimalMarkDoubt(options)))
		}
	}

	if r.DateOrder != auto {
		found.DateOrder = r.DateOrder
	}
	if r.DecimalMark != auto {
		found.DecimalMark = r.DecimalMark
	}

	if dateDoubt != "" {
		found.Questions = append(found.Questions, choiceQuestion("date_order", dateDoubt))
	}
	if numberDoubt != "" {
		found.Questions = append(found.Questions, choiceQuestion("decimal_mark", numberDoubt))
	}
}

func merged(known, next string) string {
	if known != "" && known != next {
		return profile.Mixed
	}
	return next
}

func inColumn(field record.Field, doubt string) string {
	if doubt == "" {
		return ""
	}
	return "in " + field.Name + ", " + doubt
}

// choiceQuestion offers each choice of a property but auto.
func choiceQuestion(name, text string) profile.Question {
	question := profile.Question{Property: name, Text: text}
	property := readSpec.Property(name)
	for _, choice := range property.Choices[1:] {
		question.Answers = append(question.Answers, errcode.PropertyAnswer(property.ChoiceLabel(choice), name, choice))
	}
	return question
}

// AskEncoding returns nil unless the first file is read as UTF-8, and most of its lines that are not ASCII are not that.
func (r *reader) AskEncoding(ctx context.Context) *profile.Question {
	first := r.columns.sources[0]
	if !slices.Contains(textFormats, r.formatOf(first.name)) {
		return nil
	}

	answers, line := first.otherEncodings(ctx)
	if answers == nil {
		return nil
	}

	text := fmt.Sprintf("line %d is not UTF-8; choose the encoding in which its text reads correctly", line)
	return &profile.Question{Property: "encoding", Text: text, Answers: answers}
}

// otherEncodings looks at the first lines that are not ASCII, and returns the number of the first bad one.
// A file that is mostly UTF-8 is only damaged, and another encoding would garble its good rows.
func (s *source) otherEncodings(ctx context.Context) (answers []errcode.Answer, firstBad int64) {
	if s.encoding != nil || s.markedEncoding != "" {
		return nil, 0
	}

	const enoughLines, longestLine = 200, 4 << 10
	var bad [][]byte
	good := 0
	err := s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		for lines := formats.NewLines(text); len(bad)+good < enoughLines; {
			line, err := lines.Next()
			if err != nil {
				return err
			}

			if !utf8.Valid(line) {
				firstBad = cmp.Or(firstBad, lines.Number)
				bad = append(bad, bytes.Clone(aroundFirstAccent(line, longestLine)))
			} else if utf8.RuneCount(line) < len(line) {
				good++
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, io.EOF) || len(bad) <= good {
		return nil, 0
	}

	return formats.EncodingAnswers(bad), firstBad
}

// aroundFirstAccent cuts a long line down to whole words, from the first that is not ASCII.
func aroundFirstAccent(line []byte, longest int) []byte {
	const separators = " \t,;"
	first := slices.IndexFunc(line, func(b byte) bool { return b >= utf8.RuneSelf })
	line = line[bytes.LastIndexAny(line[:first], separators)+1:]
	if len(line) <= longest {
		return line
	}
	return line[:cmp.Or(bytes.LastIndexAny(line[:longest], separators)+1, longest)]
}

// withEncodingAnswers offers other encodings for a header that is not text.
func (s *source) withEncodingAnswers(ctx context.Context, err error) error {
	if !errors.Is(err, formats.ErrEncoding) {
		return err
	}
	answers, _ := s.otherEncodings(ctx)
	return errcode.WithAnswers(err, answers...)
}
