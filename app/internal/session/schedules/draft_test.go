package schedules

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/workspace/schedule"
)

func TestADraftThatIsNotEditedGivesTheSameSchedule(t *testing.T) {
	for _, fields := range []string{
		`"cron": "@daily", "time_zone": "Europe/Oslo", "missed": "once", "overlap": "skip", "comment": "c", "resume_interrupted": true`,
		`"cron": "*/5 * * * *", "environment": "live", "variables": {"a": "1"}`,
		`"cron": "10 */2 * * *",
			"notify": {"connection": "mail", "to": ["a@b.invalid", "c@b.invalid"], "on": ["task"], "late_after": "1h"}`,
		`"cron": "30 2 * * SUN"`,
		`"cron": "0 6 L * *"`,
		`"cron": "0 6,18 * * *"`,
		`"files": "in/*.csv", "connection": "s", "marker": ".done", "quiet": "1m", "poll": "5s", "existing": "skip",
			"notify": {"connection": "hook", "file_by": "0 7 * * *"}`,
		`"after_script": "Other"`,
	} {
		original, err := schedule.Parse([]byte(`{"name": "n", "script": "s", ` + fields + `}`))
		require.NoError(t, err)
		built, err := NewDraft(original).Build()
		require.NoError(t, err, fields)
		require.Equal(t, original, built)
	}
}

func TestOnlyTheChosenTriggersFieldsAreKept(t *testing.T) {
	d := NewDraft(schedule.Schedule{Name: "n", Script: "s", Files: "*.csv", Marker: ".done"})
	d.Poll = "often"
	_, err := d.Build()
	require.ErrorContains(t, err, "Look every")

	d.Trigger = AtTimes
	built, err := d.Build()
	require.NoError(t, err)
	require.Equal(t, schedule.Schedule{Name: "n", Script: "s", Cron: "0 2 * * *"}, built)
}

func TestThePreviewFollowsTheFields(t *testing.T) {
	now := time.Date(2026, 3, 6, 12, 0, 0, 0, time.UTC) // a Friday
	d := NewDraft(schedule.Schedule{TimeZone: "Asia/Tokyo"})
	d.Timing.SetFrequency(schedule.Weekdays)
	d.Timing.Clock = "6:15"
	words, times, err := d.Preview(now, 1)
	require.NoError(t, err)
	require.Equal(t, "Monday to Friday at 06:15 (Asia/Tokyo)", words)
	require.Equal(t, "2026-03-09T06:15:00+09:00", times[0].Format(time.RFC3339))

	d.Timing.Clock = "24:00"
	_, _, err = d.Preview(now, 1)
	require.ErrorContains(t, err, "24-hour clock")

	d.Timing.Clock = "18:00"
	d.Timing.SetFrequency(Custom)
	require.Equal(t, "0 18 * * 1-5", d.Timing.Expression)
}
