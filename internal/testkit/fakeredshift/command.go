package fakeredshift

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"stevedore/internal/testkit/fakes3"
)

// command is a parsed COPY or UNLOAD.
type command struct {
	table   string // as SQL
	columns []string
	from    string
	options map[string]string
}

var (
	flagOptions  = strings.Fields("csv gzip manifest noload emptyasnull roundec encrypted explicit_ids")
	valueOptions = strings.Fields(`iam_role credentials access_key_id secret_access_key session_token master_symmetric_key region
		delimiter quote null ignoreheader maxerror dateformat timeformat compupdate statupdate`)
	unescape = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\N`, "N")
)

func (c *command) has(option string) bool {
	_, given := c.options[option]
	return given
}

func (c *command) number(option string) int {
	n, _ := strconv.Atoi(c.options[option])
	return n
}

func parseCopy(st statement) (*command, error) {
	c := &command{options: map[string]string{}}
	at := 1
	for ; at < len(st) && st.word(at) != "(" && st.word(at) != "from" && st.word(at) != "to"; at++ {
		c.table += st.word(at)
	}

	for ; st.word(at) == "(" || st.word(at) == ","; at += 2 {
		c.columns = append(c.columns, st.name(at+1))
	}

	if st.word(at) == ")" {
		at++
	}

	at++
	if st.word(at-1) != "from" || at >= len(st) || st.word(at) != "" {
		return nil, st.syntaxError(at)
	}

	c.from, _ = st.value(at)
	if err := c.readOptions(st, at+1, flagOptions, valueOptions); err != nil {
		return nil, err
	}
	if c.number("maxerror") > 100_000 {
		return nil, fault("22023", "MAXERROR must be between 0 and 100000")
	}

	return c, nil
}

func (c *command) readOptions(st statement, at int, flags, withValues []string) error {
	for ; at < len(st); at++ {
		name := st.word(at)
		ok := true
		switch {
		case name == "with", name == "format", name == "as":
		case c.has(name):
			return fault("42601", "conflicting or redundant options")
		case slices.Contains(flags, name):
			c.options[name] = ""
		case slices.Contains(withValues, name):
			at++
			if st.word(at) == "as" {
				at++
			}
			c.options[name], ok = st.value(at)
		default:
			ok = false
		}

		if !ok {
			return st.syntaxError(at)
		}
	}

	return nil
}

// syntaxError quotes the statement as Redshift does, secrets and all, and not always with their keywords.
func (st statement) syntaxError(at int) error {
	near := min(at, len(st)-1)
	return fault("42601", `syntax error at or near "%s" in context "%s", in statement: %s`, st[near].text, st[max(0, near-1):near+1], st)
}

// value returns a literal's text, or a word.
func (st statement) value(at int) (string, bool) {
	if at >= len(st) || st[at].text[0] == '$' {
		return "", false
	}
	if text := st[at].text; len(text) > 1 && text[0] == '\'' {
		return unescape.Replace(text[1 : len(text)-1]), true
	}
	return st.word(at), true
}

// name returns an identifier without its quotes.
func (st statement) name(at int) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(st.word(at), `"`), `"`), `""`, `"`)
}

func (c *command) authorize() error {
	given := map[string]string{
		"aws_iam_role": c.options["iam_role"], "aws_access_key_id": c.options["access_key_id"],
		"aws_secret_access_key": c.options["secret_access_key"],
	}
	for pair := range strings.SplitSeq(c.options["credentials"], ";") {
		name, value, _ := strings.Cut(pair, "=")
		given[name] = value
	}

	switch role, key := given["aws_iam_role"], given["aws_access_key_id"]; {
	case c.options["session_token"] == ExpiredToken:
		return fault("XX000", "S3ServiceException:The provided token has expired.,Status 400,Error ExpiredToken")
	case role == "default", role == Role, key == fakes3.AccessKey && given["aws_secret_access_key"] == fakes3.SecretKey:
	case role == "" && key == "":
		return fault("42601", "Invalid credentials. Must be of the format: "+
			"credentials 'aws_iam_role=...' or 'aws_access_key_id=...;aws_secret_access_key=...[;token=...]'")
	default:
		return fault("XX000", "S3ServiceException:Access Denied,Status 403,Error AccessDenied")
	}

	if region := c.options["region"]; region != "" && region != fakes3.Region {
		return fault("XX000", "S3ServiceException:The bucket you are attempting to access must be addressed "+
			"using the specified endpoint.,Status 301")
	}

	return nil
}

type file struct {
	url      string
	contents []byte
}

const bucketURL = "s3://" + fakes3.Bucket + "/"

// files fetches everything under the prefix, or all that the manifest lists.
func (c *command) files(store *fakes3.Server) (files []file, err error) {
	from := strings.TrimPrefix(c.from, bucketURL)
	keys := store.Keys(from)
	if len(keys) == 0 {
		return nil, fault("XX000", "The specified S3 prefix '%s' does not exist", from)
	}

	if c.has("manifest") {
		keys, err = listedIn(store, from)
		if err != nil {
			return nil, err
		}
	}

	for _, key := range keys {
		contents, _ := store.Get(key)
		if c.has("gzip") {
			reader, err := gzip.NewReader(bytes.NewReader(contents))
			if err == nil {
				contents, err = io.ReadAll(reader)
			}
			if err != nil {
				return nil, fault("XX000", "Failed to inflate invalid or incomplete deflate data")
			}
		}
		files = append(files, file{bucketURL + key, contents})
	}

	return files, nil
}

func listedIn(store *fakes3.Server, manifestKey string) (keys []string, err error) {
	var manifest struct {
		Entries []struct {
			URL       string
			Mandatory bool
		}
	}
	if text, _ := store.Get(manifestKey); json.Unmarshal(text, &manifest) != nil || len(manifest.Entries) == 0 {
		return nil, fault("XX000", "Manifest file is not in correct json format")
	}

	for _, entry := range manifest.Entries {
		key := strings.TrimPrefix(entry.URL, bucketURL)
		if _, found := store.Get(key); found {
			keys = append(keys, key)
		} else if entry.Mandatory {
			return nil, fault("XX000", "Mandatory url is not present in manifest file.")
		}
	}

	return keys, nil
}
