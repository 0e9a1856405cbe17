package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/expr/template"
	"stevedore/internal/stores/readiness"
)

func invalidf(format string, args ...any) error {
	return errcode.InvalidSchedule.Errorf(format, args...)
}

// Check finds what is wrong with a schedule as it is written. It does not look for the things that the schedule names.
func (s Schedule) Check() error {
	triggers := slices.DeleteFunc([]string{s.Cron, s.Files, s.AfterScript}, func(text string) bool { return text == "" })
	switch {
	case strings.TrimSpace(s.Name) == "":
		return invalidf("a schedule needs a name")
	case s.Script == "":
		return invalidf("name the script that the schedule runs")
	case len(triggers) != 1:
		return invalidf("give one of cron, files and after_script, to say when the script runs")
	}

	_, zoneErr := LoadZone(s.TimeZone)
	return cmp.Or(zoneErr, s.checkCron(), s.checkFiles(), s.checkVariables(), s.checkNotify())
}

func (s Schedule) checkCron() error {
	if s.Cron == "" && (s.Missed != "" || s.Overlap != "") {
		return invalidf("missed and overlap are for a schedule with cron; each file and each success waits for its turn")
	}
	if s.Cron == "" {
		return nil
	}

	_, err := ParseCron(s.Cron, s.TimeZone)
	return cmp.Or(err, checkChoice("missed", s.Missed, MissedPolicies), checkChoice("overlap", s.Overlap, OverlapPolicies))
}

func (s Schedule) checkFiles() error {
	hasFileSettings := s.Connection != "" || s.Marker != "" || s.Quiet != 0 || s.Poll != 0 || s.Existing != "" || s.Notify.FileBy != ""
	switch {
	case s.Files == "" && hasFileSettings:
		return invalidf("connection, marker, quiet, poll, existing and file_by are for a schedule with files")
	case s.PollEvery() < time.Second:
		return invalidf("poll is %s; use 1s or more", s.Poll)
	}

	if _, err := template.Parse(s.Files); err != nil {
		return invalidf("files: %w", err)
	}
	if err := (readiness.Rules{Marker: s.Marker}).Check(); err != nil {
		return invalidf("%w", err)
	}
	return checkChoice("existing", s.Existing, ExistingPolicies)
}

func (s Schedule) checkVariables() error {
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if name == "today" || name == resolve.TriggerFile && s.Files != "" {
			return invalidf("the schedule sets ${%s} itself, so give it no value", name)
		}

		parts, err := template.Parse(s.Variables[name])
		if err != nil {
			return invalidf("the variable %s: %w", name, err)
		}
		for _, part := range parts {
			if part.Name != "" && !strings.HasPrefix(part.Name, resolve.EnvPrefix) {
				return invalidf("the variable %s: only ${env:NAME} can be used here; put ${%s} in the variable's default, in the script",
					name, part.Name)
			}
		}
	}
	return nil
}

func (s Schedule) checkNotify() error {
	n := s.Notify
	if n.Connection == "" && (len(n.To) > 0 || len(n.On) > 0 || n.LateAfter != 0 || n.FileBy != "") {
		return invalidf("notify needs a connection: a mail server or a webhook")
	}

	for _, event := range n.On {
		if err := checkChoice("notify.on", cmp.Or(event, "empty"), Events); err != nil {
			return err
		}
	}
	if n.FileBy == "" {
		return nil
	}

	if _, err := ParseCron(n.FileBy, s.TimeZone); err != nil {
		return fmt.Errorf("file_by: %w", err)
	}
	return nil
}

func checkChoice[T ~string](setting string, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}

	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return invalidf("%s is %q; use %s", setting, value, strings.Join(names, " or "))
}

// CheckNoCycle refuses a schedule whose own success would lead, through the others, to its next run.
// An earlier version of it among the others is passed over.
func (s Schedule) CheckNoCycle(others []Schedule) error {
	if s.AfterScript == "" {
		return nil
	}

	// Each chain is the scripts that lead from the schedule's own to one more.
	chains := [][]string{{s.Script}}
	reached := map[string]bool{s.Script: true}
	for i := 0; i < len(chains); i++ {
		last := chains[i][len(chains[i])-1]
		if last == s.AfterScript {
			return invalidf("the scripts would follow one another for ever: %s, then %s; change one of their schedules",
				strings.Join(chains[i], ", then "), s.Script)
		}

		for _, other := range others {
			if other.Name != s.Name && other.Environment == s.Environment && other.AfterScript == last && !reached[other.Script] {
				reached[other.Script] = true
				chains = append(chains, append(slices.Clip(chains[i]), other.Script))
			}
		}
	}
	return nil
}
