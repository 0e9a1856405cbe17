package redshift_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/components/redshift"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakes3"
)

// build fills in the form, whose other fields keep their defaults.
func build(answers map[string]string) (string, error) {
	builder := redshift.Specs()[0].Property("command").Builder
	form := map[string]string{}
	for _, field := range builder.Fields {
		form[field.Name] = field.Default
	}
	form["table"], form["from"] = "orders", "s3://loads/in"
	maps.Copy(form, answers)
	return builder.Build(form)
}

func TestABuiltCommandRuns(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", fakes3.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", fakes3.SecretKey)
	s := fakeredshift.On(t, switches{})
	s.Exec(`CREATE TABLE {t} (id int, "order" varchar(3))`)
	s.Cluster.S3.Put("it's.tsv", []byte("order\tid\n\\-\t1\nlong\t2\n"))
	command, err := build(map[string]string{
		"schema": "public", "table": s.Table, "columns": "order, id", "from": "s3://loads/it's.tsv",
		"access": "keys from the environment", "region": fakes3.Region,
		"format": "delimited text", "delimiter": "tab", "header_lines": "1", "null_as": `\-`, "any_dates": "true", "max_error": "5",
	})
	require.NoError(t, err)
	require.NotContains(t, command, fakes3.SecretKey)
	require.Equal(t, "1 true 1", counts(s.Run(copying(command, true))))
	require.Equal(t, [][]string{{"1", "NULL"}}, s.Select("SELECT * FROM {t}"))
}

func TestTheBuilderWritesOnlyWhatWasAsked(t *testing.T) {
	const head = "COPY \"orders\"\nFROM 's3://loads/in'\n"
	for expected, answers := range map[string]map[string]string{
		"IAM_ROLE default\nFORMAT AS CSV": nil,
		"IAM_ROLE 'arn:x'\nFORMAT AS PARQUET\nMANIFEST": {
			"access": "IAM role", "iam_role": "arn:x", "format": "Parquet", "manifest": "true",
		},
		"IAM_ROLE default\nFORMAT AS JSON 'auto ignorecase'\nZSTD": {"format": "JSON", "compression": "ZSTD"},
	} {
		command, err := build(answers)
		require.NoError(t, err)
		require.Equal(t, head+expected, command)
	}

	for field, answers := range map[string]map[string]string{
		"table": {"table": " "}, "from": {"from": "/data/in.csv"}, "iam_role": {"access": "IAM role"}, "delimiter": {"delimiter": "||"},
		"max_error": {"max_error": "100001"}, "header_lines": {"header_lines": "1; DROP"},
		"compression": {"format": "Parquet", "compression": "GZIP"},
	} {
		_, err := build(answers)
		var fault *components.PropertyError
		require.ErrorAs(t, err, &fault)
		require.Equal(t, field, fault.Property)
	}
}
