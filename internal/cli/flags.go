package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/engine/commit"
	"stevedore/projectstore"
)

// This file has the small groups of flags that several commands take.

// variableFlags are --var and --env.
type variableFlags struct {
	variables   []string // each as NAME=VALUE
	environment string
}

func (f *variableFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.variables, "var", nil, "set a script variable, as `NAME=VALUE`")
	command.Flags().StringVar(&f.environment, "env", "", "use the project's environment of this `NAME`")
}

// parsePairs reads NAME=VALUE flags. Its error does not quote them, since they may hold a password.
func parsePairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" || strings.Contains(name, "://") {
			return nil, usagef("--%s takes a name, then =, then its value", flag)
		}
		values[name] = value
	}
	return values, nil
}

// parseID reads the number of a run or a task.
func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, usagef("%q is not a number; `stevedore runs` and `stevedore tasks` list them", text)
	}
	return id, nil
}

// assumeFlag is --assume.
type assumeFlag struct{ verdict commit.Verdict }

func (f *assumeFlag) addTo(command *cobra.Command) {
	command.Flags().Var(f, "assume", "how a commit that was cut off ended, where the database cannot tell: committed or rolled-back")
}

func (f *assumeFlag) String() string { return string(f.verdict) }
func (*assumeFlag) Type() string     { return "OUTCOME" }

func (f *assumeFlag) Set(text string) error {
	f.verdict = commit.Verdict(text)
	if f.verdict != commit.AssumeCommitted && f.verdict != commit.AssumeRolledBack {
		return usagef("use committed or rolled-back")
	}
	return nil
}

// rejectFilterFlags pick some of a run's error data.
type rejectFilterFlags struct {
	filter       projectstore.RejectQuery
	field, value string
	isGiven      func(flag string) bool // an empty --field or --value is a filter too
}

func (f *rejectFilterFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Int64SliceVar(&f.filter.IDs, "id", nil, "only the reject with this `ID`")
	flags.StringVar(&f.filter.Node, "node", "", "only the rejects of the node with this `ID`")
	flags.StringVar(&f.filter.Item, "item", "", "only those of the loop's call with this `ITEM`")
	flags.StringVar(&f.filter.Code, "code", "", "only those with this `CODE`, such as invalid_date")
	flags.StringVar(&f.field, "field", "", "only those whose bad field has this `NAME`")
	flags.StringVar(&f.value, "value", "", "only those whose bad value is this `TEXT`")
	flags.StringVar(&f.filter.Search, "search", "", "only those with this `TEXT` in their value, reason, raw text or file")
	f.isGiven = flags.Changed
}

func (f *rejectFilterFlags) query(run int64) projectstore.RejectQuery {
	query := f.filter
	query.Run = run
	if f.isGiven("field") {
		query.Field = &f.field
	}
	if f.isGiven("value") {
		query.Value = &f.value
	}
	return query
}
