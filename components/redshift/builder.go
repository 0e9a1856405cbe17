package redshift

import (
	"cmp"
	"strconv"
	"strings"

	"stevedore/components"
)

const (
	defaultRole   = "default role"
	namedRole     = "IAM role"
	keys          = "keys from the environment"
	temporaryKeys = "temporary keys from the environment"
)

var commandBuilder = components.Builder{
	Title: "Build the COPY command", Build: buildCommand,
	Fields: []components.Property{
		{
			Name: "schema", Label: "Schema", Kind: components.SchemaName,
			Help: "Empty is the connection's default.",
		},
		{
			Name: "table", Label: "Table", Kind: components.TableName, Required: true,
			Help: "It must exist already.",
		},
		{
			Name: "columns", Label: "Columns", Kind: components.Text,
			Help: "In the order of the files' fields, with commas between. Empty is all.",
		},
		{
			Name: "from", Label: "From", Kind: components.Text, Required: true,
			Help: "s3://bucket/prefix. Every object whose key starts so is loaded.",
		},
		{
			Name: "manifest", Label: "That file is a manifest", Kind: components.Boolean, Default: "false",
			Help: "A JSON file that lists the objects to load.",
		},
		{Name: "region", Label: "Bucket's region", Kind: components.Text, Help: "Only if it is not the cluster's."},
		{
			Name: "access", Label: "Access", Kind: components.Choice,
			Choices: []string{defaultRole, namedRole, keys, temporaryKeys}, Default: defaultRole,
			Help: "How Redshift gets into the bucket.",
		},
		{
			Name: "iam_role", Label: "Role's ARN", Kind: components.Text,
			Help: "For access by a named role.",
		},
		{
			Name: "format", Label: "Format", Kind: components.Choice,
			Choices: []string{"CSV", "delimited text", "JSON", "Parquet"}, Default: "CSV",
			Help: "The same for all the files.",
		},
		{
			Name: "compression", Label: "Compression", Kind: components.Choice,
			Choices: []string{"none", "GZIP", "ZSTD", "BZIP2", "LZOP"}, Default: "none",
			Help: "The same for all the files.",
		},
		{
			Name: "delimiter", Label: "Delimiter", Kind: components.Text,
			Help: "One character, or tab. Empty is a comma for CSV, and | for text.",
		},
		{
			Name: "header_lines", Label: "Header lines", Kind: components.Integer, Default: "0",
			Help: "So many lines are skipped at the top of each file.",
		},
		{Name: "null_as", Label: "Text that means NULL", Kind: components.Text, Help: `Empty is \N.`},
		{
			Name: "any_dates", Label: "Recognize any date format", Kind: components.Boolean, Default: "false",
			Help: "Adds DATEFORMAT and TIMEFORMAT 'auto'.",
		},
		{
			Name: "max_error", Label: "MAXERROR", Kind: components.Integer, Default: "0",
			Help: "COPY fails on reaching this many error rows. At most 100000.",
		},
	},
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// literal leaves ${name} as it is, since variables are put in as values when the command runs.
func literal(text string) string { return "'" + escapes.Replace(text) + "'" }

func buildCommand(answers map[string]string) (string, error) {
	table := strings.TrimSpace(answers["table"])
	from := strings.TrimSpace(answers["from"])
	switch {
	case table == "":
		return "", components.InvalidPropertyf("table", "name the table to load")
	case !strings.HasPrefix(from, "s3://") && !strings.HasPrefix(from, "${"):
		return "", components.InvalidPropertyf("from", "must look like s3://bucket/prefix")
	}

	head := "COPY " + lexing.Quote(table)
	if schema := strings.TrimSpace(answers["schema"]); schema != "" {
		head = "COPY " + lexing.Quote(schema) + "." + lexing.Quote(table)
	}

	var columns []string
	for name := range strings.SplitSeq(answers["columns"], ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			columns = append(columns, name)
		}
	}

	if len(columns) > 0 {
		head += " (" + lexing.QuoteAll(columns) + ")"
	}

	access, err := accessClause(answers)
	if err != nil {
		return "", err
	}

	options, err := optionClauses(answers)
	if err != nil {
		return "", err
	}

	return strings.Join(append([]string{head, "FROM " + literal(from), access}, options...), "\n"), nil
}

func accessClause(answers map[string]string) (string, error) {
	const fromEnvironment = "ACCESS_KEY_ID '${env:AWS_ACCESS_KEY_ID}' SECRET_ACCESS_KEY '${env:AWS_SECRET_ACCESS_KEY}'"
	switch access, role := answers["access"], strings.TrimSpace(answers["iam_role"]); {
	case access == keys:
		return fromEnvironment, nil
	case access == temporaryKeys:
		return fromEnvironment + " SESSION_TOKEN '${env:AWS_SESSION_TOKEN}'", nil
	case access != namedRole && role == "":
		return "IAM_ROLE default", nil
	case strings.HasPrefix(role, "arn:"), strings.HasPrefix(role, "${"):
		return "IAM_ROLE " + literal(role), nil
	}
	return "", components.InvalidPropertyf("iam_role", "must look like arn:aws:iam::123456789012:role/name")
}

// optionClauses refuses an answer that the format has no use for, as the server would.
func optionClauses(answers map[string]string) (clauses []string, err error) {
	format := cmp.Or(answers["format"], "CSV")
	delimiter := answers["delimiter"]
	headerLines := strings.TrimSpace(cmp.Or(answers["header_lines"], "0"))
	maxError := strings.TrimSpace(cmp.Or(answers["max_error"], "0"))
	if _, err := strconv.ParseUint(headerLines, 10, 31); err != nil {
		return nil, components.InvalidPropertyf("header_lines", "must be a whole number")
	} else if n, err := strconv.ParseUint(maxError, 10, 31); err != nil || n > 100_000 {
		return nil, components.InvalidPropertyf("max_error", "must be a whole number from 0 to 100000")
	}

	delimiterClause := "DELIMITER " + literal(delimiter)
	if delimiter == "tab" || delimiter == `\t` {
		delimiterClause = `DELIMITER '\t'`
	} else if len(delimiter) > 1 {
		return nil, components.InvalidPropertyf("delimiter", "must be one ASCII character, or tab")
	}

	if clause := map[string]string{"CSV": "CSV", "JSON": "JSON 'auto ignorecase'", "Parquet": "PARQUET"}[format]; clause != "" {
		clauses = append(clauses, "FORMAT AS "+clause)
	}

	notParquet := format != "Parquet"
	delimited := format != "Parquet" && format != "JSON"
	for _, option := range []struct {
		field          string
		given, applies bool
		clause         string
	}{
		{"manifest", answers["manifest"] == "true", true, "MANIFEST"},
		{"region", answers["region"] != "", notParquet, "REGION " + literal(strings.TrimSpace(answers["region"]))},
		{"compression", cmp.Or(answers["compression"], "none") != "none", notParquet, answers["compression"]},
		{"delimiter", delimiter != "", delimited, delimiterClause},
		{"header_lines", headerLines != "0", delimited, "IGNOREHEADER " + headerLines},
		{"null_as", answers["null_as"] != "", delimited, "NULL AS " + literal(answers["null_as"])},
		{"any_dates", answers["any_dates"] == "true", notParquet, "DATEFORMAT 'auto' TIMEFORMAT 'auto'"},
		{"max_error", maxError != "0", notParquet, "MAXERROR " + maxError},
	} {
		if option.given && !option.applies {
			return nil, components.InvalidPropertyf(option.field, "does not apply to %s; clear it", format)
		}
		if option.given {
			clauses = append(clauses, option.clause)
		}
	}

	return clauses, nil
}
