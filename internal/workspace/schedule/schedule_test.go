package schedule_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/script/jsonschema"
	_ "stevedore/internal/testkit/testseed"
	"stevedore/internal/workspace/schedule"
)

func TestSlots(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"a skipped time comes an hour later", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:30+02, 03-29 02:30+02"},
		{"a repeated time comes once", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "10-31 02:30+02, 11-01 02:30+01"},
		{"also from within the repeated hour", "30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z", "11-01 02:30+01"},
		{"an hourly one goes on", "0 * * * *", "Europe/Berlin", "2027-10-30T23:30:00Z", "10-31 02:00+02, 10-31 02:00+01, 10-31 03:00+01"},
		{"and is not doubled in spring", "0 * * * *", "Europe/Berlin", "2027-03-28T00:30:00Z", "03-28 03:00+02, 03-28 04:00+02"},
		{"a day or a weekday", "0 0 1 * 1", "UTC", "2027-03-27T00:00:00Z", "03-29 00:00+00, 04-01 00:00+00, 04-05 00:00+00"},
		{"the last day", "0 0 L * *", "UTC", "2028-02-01T00:00:00Z", "02-29 00:00+00, 03-31 00:00+00"},
		{"the end of a far leap year", "0 12 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "12-31 12:00+01, 01-01 12:00+01"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cron, err := schedule.ParseCron(c.cron, c.zone)
			require.NoError(t, err)
			after, err := time.Parse(time.RFC3339, c.after)
			require.NoError(t, err)

			var got []string
			for _, slot := range cron.Upcoming(after, strings.Count(c.want, ",")+1) {
				got = append(got, slot.Format("01-02 15:04-07"))
			}
			require.Equal(t, c.want, strings.Join(got, ", "))
		})
	}
}

func TestASlotThatMovesPastMidnightKeepsItsDay(t *testing.T) {
	cron, err := schedule.ParseCron("30 23 * * *", "America/Nuuk")
	require.NoError(t, err)

	slot := cron.Next(time.Date(2027, 3, 27, 12, 0, 0, 0, time.UTC))
	require.Equal(t, "2027-03-28 00:30:00", slot.Time.Format(time.DateTime))
	require.Equal(t, "2027-03-27", slot.Day)
}

func TestDescribe(t *testing.T) {
	for expression, want := range map[string]string{
		"* * * * *":       "Every minute",
		"*/15 * * * *":    "Every 15 minutes",
		"*/7 * * * *":     "Cron */7 * * * *",
		"5 */6 * * *":     "Every 6 hours at :05",
		"@daily":          "Every day at 00:00",
		"0 6 * * MON-FRI": "Monday to Friday at 06:00",
		"0 6 * * 7":       "Every Sunday at 06:00",
		"0 6 31 * *":      "On the 31st of every month that has one, at 06:00",
		"0 6 L * *":       "On the last day of every month at 06:00",
		"0 6 1 * 1":       "Cron 0 6 1 * 1",
		"*/5 6 * * *":     "Cron */5 6 * * *",
	} {
		require.Equal(t, want, schedule.Describe(expression))
	}
}

func TestAPatternComesBackFromItsExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := schedule.Pattern{Frequency: rapid.SampledFrom(schedule.Frequencies).Draw(t, "frequency")}
		switch p.Frequency {
		case schedule.EveryMinutes:
			p.Every = rapid.SampledFrom(schedule.MinuteSteps).Draw(t, "every")
		case schedule.Hourly:
			p.Every = rapid.SampledFrom(schedule.HourSteps).Draw(t, "every")
		case schedule.Weekly:
			p.Weekday = time.Weekday(rapid.IntRange(0, 6).Draw(t, "weekday"))
		case schedule.Monthly:
			p.Day = rapid.OneOf(rapid.IntRange(1, 31), rapid.Just(schedule.LastDay)).Draw(t, "day")
		}
		if p.Frequency != schedule.EveryMinutes {
			p.Minute = rapid.IntRange(0, 59).Draw(t, "minute")
		}
		if p.Every == 0 {
			p.Hour = rapid.IntRange(0, 23).Draw(t, "hour")
		}

		_, err := schedule.ParseCron(p.Cron(), "")
		require.NoError(t, err)
		back, isUsual := schedule.PatternOf(p.Cron())
		require.True(t, isUsual)
		require.Equal(t, p, back)
	})
}

func TestADurationComesBackFromItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour}).Draw(t, "unit")
		d := schedule.Duration(unit * time.Duration(rapid.IntRange(0, 4000).Draw(t, "count")))
		back, err := schedule.ParseDuration(d.String())
		require.NoError(t, err)
		require.Equal(t, d, back)
	})
}

func TestCheck(t *testing.T) {
	for members, want := range map[string]string{
		`"comment": ""`:                                              "give one of cron, files and after_script",
		`"cron": "@daily", "files": "in/"`:                           "give one of cron, files and after_script",
		`"cron": "0 0 30 2 *"`:                                       "matches no day",
		`"cron": "61 * * * *"`:                                       "is no cron expression",
		`"cron": "0 0 0 * * *"`:                                      "is no cron expression",
		`"cron": "@every 5m"`:                                        "has no fixed times",
		`"cron": "CRON_TZ=UTC 0 0 * * *"`:                            "names a zone",
		`"cron": "@daily", "time_zone": "Local"`:                     "there is no time zone",
		`"cron": "@daily", "missed": "some"`:                         "use all or once or skip",
		`"cron": "@daily", "marker": "_SUCCESS"`:                     "are for a schedule with files",
		`"cron": "@daily", "variables": {"today": ""}`:               "sets ${today} itself",
		`"cron": "@daily", "variables": {"d": "${today}"}`:           "only ${env:NAME}",
		`"cron": "@daily", "notify": {"late_after": "1h"}`:           "notify needs a connection",
		`"files": "in/", "overlap": "skip"`:                          "are for a schedule with cron",
		`"files": "in/", "poll": "1ms"`:                              "use 1s or more",
		`"files": "in/", "marker": "*.done"`:                         "no folder or wildcard",
		`"files": "in/", "notify": {"connection": "c", "on": ["x"]}`: "use failure or rejects or task",
	} {
		s, err := schedule.Parse([]byte(`{"name": "n", "script": "s", ` + members + "}"))
		require.NoError(t, err)
		require.ErrorContains(t, s.Check(), want, members)
	}
}

func TestTheJSONSchemaTakesEverySettingAndChoice(t *testing.T) {
	written, err := validator.UnmarshalJSON(bytes.NewReader(jsonschema.OfSchedules()))
	require.NoError(t, err)
	compiler := validator.NewCompiler()
	require.NoError(t, compiler.AddResource("schedule.json", written))
	schema := compiler.MustCompile("schedule.json")
	check := func(s schedule.Schedule) error {
		value, err := validator.UnmarshalJSON(bytes.NewReader(s.JSON()))
		require.NoError(t, err)
		return schema.Validate(value)
	}

	for fields, properties := range map[reflect.Type]map[string]*validator.Schema{
		reflect.TypeFor[schedule.Schedule](): schema.Properties,
		reflect.TypeFor[schedule.Notify]():   schema.Properties["notify"].Properties,
	} {
		for field := range fields.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			require.Contains(t, properties, name)
		}
	}

	s := schedule.Schedule{Script: "s", Cron: "@daily", Poll: schedule.DefaultPoll}
	s.Notify = schedule.Notify{Connection: "c", On: schedule.Events}
	for i, missed := range schedule.MissedPolicies {
		s.Missed = missed
		s.Overlap = schedule.OverlapPolicies[i%2]
		s.Existing = schedule.ExistingPolicies[i%2]
		require.NoError(t, check(s))
	}
	s.Missed = "some"
	require.Error(t, check(s))
}
