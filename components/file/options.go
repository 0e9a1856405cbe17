package file

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/headerline"
	"stevedore/internal/formats/locale"
	"stevedore/internal/stores/readiness"
)

// rules is the changes to values that the user allows, for one column or for all.
type rules struct {
	Trim     bool `json:"trim"`
	Round    bool `json:"round"`
	Cut      bool `json:"cut"`
	StripNUL bool `json:"strip_nul"`
}

func (r rules) or(other rules) rules {
	return rules{r.Trim || other.Trim, r.Round || other.Round, r.Cut || other.Cut, r.StripNUL || other.StripNUL}
}

type column struct {
	rules
	Name   string       `json:"name"`
	Type   *record.Type `json:"type"`
	Format string       `json:"format"`
	Null   string       `json:"null"`
}

type renaming struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// readOptions is the properties of Read file.
type readOptions struct {
	Path        string   `json:"path"`
	Connection  string   `json:"connection"`
	MorePaths   []string `json:"more_paths"`
	Format      string   `json:"format"`
	Columns     []column `json:"columns"`
	Compression string   `json:"compression"`
	Members     string   `json:"members"`

	readiness.Rules
	WhenNoFiles  string `json:"when_no_files"`
	OnUnreadable string `json:"on_unreadable"`
	AfterFailure string `json:"after_failure"`

	TidyNames bool       `json:"tidy_names"`
	Rename    []renaming `json:"rename"`
	LeaveOut  []string   `json:"leave_out"`

	Sheet        string `json:"sheet"`
	FillMerged   bool   `json:"fill_merged"`
	MergedAsNull bool   `json:"merged_as_null"`
	MissingKeys  string `json:"missing_keys"`
	Records      string `json:"records"`
	Flatten      bool   `json:"flatten"`
	Lists        string `json:"lists"`
	Widths       string `json:"widths"`

	Delimiter     string `json:"delimiter"`
	Quote         string `json:"quote"`
	Escape        string `json:"escape"`
	Header        bool   `json:"header"`
	Encoding      string `json:"encoding"`
	SkipLines     *int   `json:"skip_lines"`
	SkipFooter    int    `json:"skip_footer"`
	HeaderLines   int    `json:"header_lines"`
	ExtraRows     string `json:"extra_rows"`
	KeepBlankRows bool   `json:"keep_blank_rows"`
	PadShortRows  bool   `json:"pad_short_rows"`

	DateOrder   string `json:"date_order"`
	DecimalMark string `json:"decimal_mark"`
	Null        string `json:"null"`
	TimeZone    string `json:"time_zone"`
	EmptyIsNull bool   `json:"empty_is_null"`
	AllText     bool   `json:"all_text"`

	RejectMisfits bool `json:"reject_misfits"`
	rules
}

// config is how the files are to be read.
type config struct {
	readOptions
	settings
	known map[string]bool // the names of columns by which a header is recognised, by nameKey
}

// settings is the options that need checking, in the forms that the formats take.
type settings struct {
	dialect       delimited.Dialect
	widths        []int
	encoding      encoding.Encoding // nil for UTF-8, so that bad bytes reach the error data as they are
	localeOptions locale.Options
}

func (o *readOptions) check() (s settings, err error) {
	if err := o.Check(); err != nil {
		return s, err
	}

	s.dialect.Delimiter, err = delimiterOf(o.Delimiter)
	if err != nil {
		return s, err
	}

	s.dialect.Quote, err = o.character("quote", o.Quote)
	if err != nil {
		return s, err
	}

	s.dialect.Escape, err = o.character("escape", o.Escape)
	if err != nil {
		return s, err
	}

	s.encoding, err = o.findEncoding()
	if err != nil {
		return s, err
	}

	s.widths, err = o.parseWidths()
	if err != nil {
		return s, err
	}

	s.localeOptions, err = o.parseLocale()
	return s, err
}

func (o *readOptions) findEncoding() (encoding.Encoding, error) {
	found, err := htmlindex.Get(o.Encoding)
	if err != nil || found == encoding.Replacement {
		return nil, components.InvalidPropertyf("encoding",
			"%q is not an encoding; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

func (o *readOptions) parseWidths() (widths []int, err error) {
	for _, typed := range strings.Fields(strings.ReplaceAll(o.Widths, ",", " ")) {
		width, err := strconv.Atoi(typed)
		widths = append(widths, width)
		if err != nil || width < 1 || width > formats.MaxRowBytes || len(widths) > formats.MaxColumns {
			return nil, components.InvalidPropertyf("widths", "%q is not a width; give the characters in each column, such as 6,20,10",
				typed)
		}
	}

	if (o.Format == formats.FixedWidth || o.Widths != "") && widths == nil {
		return nil, components.InvalidPropertyf("widths",
			"is needed for fixed-width text; give the characters in each column, such as 6,20,10")
	}

	return widths, nil
}

// hasFormatFor tells whether a file's ending or an option says how to read it.
func (o *readOptions) hasFormatFor(name string) bool {
	return o.Format != auto || o.Widths != "" || formats.NamingOf(name).Format != ""
}

// formatOf returns the format of one of the files.
func (o *readOptions) formatOf(name string) string {
	switch named := formats.NamingOf(name).Format; {
	case o.Format != auto:
		return o.Format
	case named != "" && named != formats.CSV:
		return named
	case o.Widths != "":
		return formats.FixedWidth
	}
	return formats.CSV
}

func (o *readOptions) character(property, typed string) (byte, error) {
	if typed == "" || strings.EqualFold(typed, "none") {
		return 0, nil
	}
	if len(typed) > 1 || typed[0] <= ' ' || strings.Contains(o.Delimiter, typed) && delimiterNames[o.Delimiter] == "" {
		return 0, components.InvalidPropertyf(property, "must be one ASCII character that is not in the delimiter, or none")
	}
	return typed[0], nil
}

func (o *readOptions) parseLocale() (options locale.Options, err error) {
	options.RejectsMisfits = o.RejectMisfits
	if o.DateOrder != auto {
		options.DateOrder = locale.DateOrder(o.DateOrder)
	}
	if o.DecimalMark != auto {
		options.DecimalMark = o.DecimalMark[0]
	}

	if o.TimeZone != "" {
		options.Zone, err = time.LoadLocation(o.TimeZone)
		if err != nil || options.Zone == time.Local {
			return options, components.InvalidPropertyf("time_zone", "%q is not a time zone; use a name such as UTC or Europe/Paris",
				o.TimeZone)
		}
	}

	return options, nil
}

func (c *config) headerOptions() headerline.Options {
	return headerline.Options{
		Header: c.Header, SkipLines: c.SkipLines, HeaderLines: c.HeaderLines, KeepBlankRows: c.KeepBlankRows, PadShortRows: c.PadShortRows,
		IsColumn: func(name string) bool { return len(c.known) > 0 && c.known[nameKey(name)] },
	}
}
