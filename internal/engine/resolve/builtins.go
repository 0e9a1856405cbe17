package resolve

import (
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// EnvPrefix starts a reference to an environment variable.
const EnvPrefix = "env:"

// TriggerFile is the built-in variable that a file trigger sets.
const TriggerFile = "trigger_file"

// BuiltInVariables returns the variables that every script has.
func BuiltInVariables() []components.Variable {
	return []components.Variable{
		{Name: "run_id", Type: record.Type{Kind: record.Integer}, Help: "The run's number in the project; NULL without a project."},
		{Name: "run_start", Type: record.Type{Kind: record.TimestampTZ}, Help: "When the run started."},
		{
			Name: "today", Type: record.Type{Kind: record.Date},
			Help: "The day on which the run started, in the script's time zone; in a scheduled run, that of its slot.",
		},
		{Name: "bizdate", Help: "The day before today, as yyyymmdd."},
		{Name: TriggerFile, Help: "The path of the file for which a schedule started the run; otherwise NULL."},
	}
}

// IsBuiltIn tells whether a name is that of a built-in variable.
func IsBuiltIn(name string) bool {
	return slices.ContainsFunc(BuiltInVariables(), func(v components.Variable) bool { return v.Name == name })
}

// dayVariables are the built-in variables that a caller may set.
var dayVariables = []string{"today", "bizdate"}

// IsCallable tells whether Run script can set a built-in variable for the script that it calls.
func IsCallable(name string) bool { return slices.Contains(dayVariables, name) }

// CallableVariables returns the built-in variables that Run script can set for the script that it calls.
func CallableVariables() []components.Variable {
	return slices.DeleteFunc(BuiltInVariables(), func(v components.Variable) bool { return !IsCallable(v.Name) })
}

// declareBuiltIns declares the built-ins as ordinary variables with defaults, so that a rerun can be given another day.
func declareBuiltIns(runID int64, started time.Time, timeZone string) []script.Variable {
	zone, err := time.LoadLocation(timeZone)
	if err != nil {
		zone = time.UTC // validation has reported it
	}

	defaults := map[string]string{
		"run_start": `"` + started.UTC().Format(time.RFC3339) + `"`,
		"today":     `"` + started.In(zone).Format(time.DateOnly) + `"`,
		"bizdate":   `{"expr": "to_char(${today} - 1, 'YYYYMMDD')"}`,
	}
	if runID != 0 {
		defaults["run_id"] = record.IntValue(runID).Text
	}

	var variables []script.Variable
	for _, builtIn := range BuiltInVariables() {
		variables = append(variables, script.Variable{Name: builtIn.Name, Type: builtIn.Type, Default: []byte(defaults[builtIn.Name])})
	}

	return variables
}

// CheckGiven finds a value for a variable that a script does not have.
func CheckGiven(s *script.Script, given map[string]string) error {
	var known []string
	for _, variable := range s.Variables {
		known = append(known, variable.Name)
	}
	for _, variable := range BuiltInVariables() {
		known = append(known, variable.Name)
	}

	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return errcode.WrongUsage.Errorf("%s has no variable %q; it has %s", s.Name, name, strings.Join(known, ", "))
		}
	}
	return nil
}
