package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const auto = "auto"

// The values of pages.
const (
	onePage   = "none"
	byLink    = "link"
	byNextURL = "next_url"
	byCursor  = "cursor"
	byPage    = "page"
	byOffset  = "offset"
)

// The values of no_match and on_failure.
const (
	rejectRow = "reject"
	fillNulls = "null"
	dropRow   = "drop"
	stopRun   = "stop"
)

// inQuery is a value of parameters_in.
const inQuery = "query"

// options is the properties of Read API.
type options struct {
	requestOptions
	pagingOptions
	replyOptions
	watermarkOptions

	NoMatch   string `json:"no_match"`
	OnFailure string `json:"on_failure"`

	Columns   []column   `json:"columns"`
	Rename    []renaming `json:"rename"`
	LeaveOut  []string   `json:"leave_out"`
	TidyNames bool       `json:"tidy_names"`

	// forParser has the properties that Read file's step takes as they are.
	forParser map[string]json.RawMessage
}

type requestOptions struct {
	Connection   string `json:"connection"`
	Path         string `json:"path"`
	Query        []pair `json:"query"`
	Headers      []pair `json:"headers"`
	Method       string `json:"method"`
	Body         string `json:"body"`
	ReadOnly     bool   `json:"read_only"`
	ParametersIn string `json:"parameters_in"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type pagingOptions struct {
	Pages         string `json:"pages"`
	Next          string `json:"next"`
	NextHeader    string `json:"next_header"`
	NextKey       string `json:"next_key"`
	PageParameter string `json:"page_parameter"`
	FirstPage     *int64 `json:"first_page"`
	PageSize      int64  `json:"page_size"`
	SizeParameter string `json:"size_parameter"`
	MaxPages      int    `json:"max_pages"`
	EndStatus     int    `json:"end_status"`
	CheckTotal    bool   `json:"check_total"`

	NextOptional bool     `json:"next_optional"`
	IgnoreSigns  []string `json:"ignore_signs"`
}

type replyOptions struct {
	Records         string `json:"records"`
	RecordsOptional bool   `json:"records_optional"`
	Format          string `json:"format"`
	Encoding        string `json:"encoding"`
	MissingKeys     string `json:"missing_keys"`
	AllowUnframed   bool   `json:"allow_unframed"`
	Delimiter       string `json:"delimiter"`
	Header          bool   `json:"header"`
	SkipLines       int    `json:"skip_lines"`
}

type watermarkOptions struct {
	Watermark          string   `json:"watermark"`
	WatermarkParameter string   `json:"watermark_parameter"`
	WatermarkText      string   `json:"watermark_text"`
	WatermarkFormat    string   `json:"watermark_format"`
	Key                []string `json:"key"`
	LookBackMinutes    int      `json:"look_back_minutes"`
	LookBackRows       int      `json:"look_back_rows"`
	TakeChangedRows    bool     `json:"take_changed_rows"`
	OnChange           string   `json:"on_change"`
	AfterFailure       string   `json:"after_failure"`
}

// column is an item of columns. It has all of Read file's fields, since it is passed on.
type column struct {
	Name     string       `json:"name"`
	Type     *record.Type `json:"type,omitempty"`
	Format   string       `json:"format"`
	Null     string       `json:"null"`
	Trim     bool         `json:"trim"`
	Round    bool         `json:"round"`
	Cut      bool         `json:"cut"`
	StripNUL bool         `json:"strip_nul"`
	Optional bool         `json:"optional"`
}

type renaming struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (o *options) UnmarshalJSON(settings []byte) error {
	type withoutMethods options
	if err := json.Unmarshal(settings, (*withoutMethods)(o)); err != nil {
		return err
	}

	var all map[string]json.RawMessage
	err := json.Unmarshal(settings, &all)
	o.forParser = map[string]json.RawMessage{}
	for _, name := range slices.Concat(layoutOptions, valueOptions) {
		if all[name] != nil {
			o.forParser[name] = all[name]
		}
	}
	return err
}

func (o *options) check() error {
	switch {
	case o.Body != "" && o.Method != http.MethodPost:
		return components.InvalidPropertyf("body", "is sent only with POST; set method")
	case o.Next != "" && o.NextHeader+o.NextKey != "", o.NextHeader != "" && o.NextKey != "":
		return components.InvalidPropertyf("next", "give only one of next, next_header and next_key")
	case slices.ContainsFunc(o.IgnoreSigns, o.leadsToNext):
		return components.InvalidPropertyf("ignore_signs", "names what leads to the next page; leave that out")
	case o.Watermark != "" && o.MaxPages > 0:
		return components.InvalidPropertyf("max_pages", "cannot go with a watermark, which would pass the records that are left out")
	case o.Watermark == "" && o.WatermarkParameter != "":
		return components.InvalidPropertyf("watermark", "is needed with watermark_parameter; name the column that grows with each change")
	}
	return nil
}

// isRepeatable tells whether it does no harm to send a request, however often.
func (o *requestOptions) isRepeatable() bool { return o.Method == http.MethodGet || o.ReadOnly }

// countsPages tells the kinds of paging in which the client works out the next page, and the server only says when it is empty.
func (o *pagingOptions) countsPages() bool { return o.Pages == byPage || o.Pages == byOffset }

func (o *pagingOptions) leadsToNext(name string) bool {
	isName := func(other string) bool { return other != "" && strings.EqualFold(name, other) }
	return isName(withDots(o.Next)) || isName(o.NextHeader) || o.Pages == byLink && isName("Link")
}

// ignoring is the answer to a false alarm.
func (o *pagingOptions) ignoring(name string) errcode.Answer {
	names := append(slices.Clip(o.IgnoreSigns), name)
	return errcode.PropertyAnswer(name+" means something else", "ignore_signs", strings.Join(names, ", "))
}

func (o *pagingOptions) firstNumber() int64 {
	switch {
	case o.FirstPage != nil:
		return *o.FirstPage
	case o.Pages == byPage:
		return 1
	}
	return 0
}

func (o *pagingOptions) sizeParameter() string {
	if o.Pages == byPage || o.Pages == byLink {
		return cmp.Or(o.SizeParameter, "per_page")
	}
	return cmp.Or(o.SizeParameter, "limit")
}
