//go:build unix

package schedules_test

import (
	"strings"

	"github.com/stretchr/testify/require"
)

func (s site) addNightly() {
	s.run(0, "schedules add nightly --script Count --time-zone Europe/Berlin --cron", "30 2 * * *")
}

func commandsChangeAndBackfill(s site) {
	s.addNightly()
	require.JSONEq(s.t, `["2027-03-28T03:30:00+02:00", "2027-03-29T02:30:00+02:00"]`,
		s.run(0, "schedules next nightly --after 2027-03-27T12:00:00Z --count 2 --json"))

	require.Contains(s.t, s.run(2, "schedules add nightly --script Count --cron @daily"), "already has a schedule")
	require.Contains(s.t, s.run(2, "schedules add other --script Cont --cron @daily"), `no script "Cont"`)
	require.Contains(s.t, s.run(2, "schedules set nightly --env live"), `no environment "live"`)
	require.Contains(s.t, s.run(2, "schedules set nightly --var day=1"), `no variable "day"`)
	require.Contains(s.t, s.run(2, "schedules add other --script Load --files sftp://ann:pw@127.0.0.1/in/"), "holds a password")
	require.Contains(s.t, s.run(1, "schedules pause other"), "no schedule")
	require.Contains(s.t, s.run(0, "schedules add other --script Count --cron @daily --json"), `"time_zone":"UTC"`)

	s.run(0, "schedules backfill nightly --from 2020-10-24 --to 2020-10-25 --dry-run")
	require.Empty(s.t, s.outcomes("nightly"))
	s.run(0, "schedules backfill nightly --from 2020-10-24 --to 2020-10-25")
	s.run(0, "schedules backfill nightly --from 2020-10-24 --to 2020-10-26 --queue")
	require.Equal(s.t, "queued succeeded succeeded", s.outcomes("nightly"))
	s.run(0, "schedules skip nightly")
	require.Equal(s.t, "skipped succeeded succeeded", s.outcomes("nightly"))

	s.run(0, "environments set live --var x=${env:SCHEDULES_UNSET}")
	s.run(0, "schedules set nightly --env live")
	require.Contains(s.t, s.run(2, "schedules backfill nightly --from 2020-10-26 --to 2020-10-27"), "SCHEDULES_UNSET is not set")
	require.NotContains(s.t, s.outcomes("nightly"), "queued")

	require.Contains(s.t, s.run(2, "scripts delete Count"), "used by the schedules nightly and other")
	require.Contains(s.t, s.run(2, "environments delete live"), "used by the schedule nightly")
	s.run(0, "validate")
	s.run(0, "environments delete live --force")
	s.run(2, "validate")
}

func (s site) replaceIn(name, from, to string) {
	require.Contains(s.t, s.read(name), from)
	s.write(name, strings.Replace(s.read(name), from, to, 1))
}

func folderHasSchedules(s site) {
	const file = "text/schedules/nightly.json"
	s.addNightly()
	s.run(0, "schedules backfill nightly --from 2020-01-01 --to 2020-01-01")
	s.run(0, "export --dir text")
	s.run(0, "schedules pause nightly")
	s.run(0, "diff text")
	require.Contains(s.t, s.read(file), `"$schema": "../schedule.schema.json"`)
	require.Equal(s.t, s.run(0, "json-schema --schedules"), s.read("text/schedule.schema.json"))

	s.run(0, "import text --project other.stv")
	require.Contains(s.t, s.run(0, "schedules --json --project other.stv"), `"paused":false`)
	require.Equal(s.t, "[]\n", s.run(0, "schedules history --json --project other.stv"))

	// The project's own change stays beside the folder's, and the record follows the new name.
	s.run(0, "schedules set nightly --missed once")
	s.replaceIn(file, `"nightly"`, `"each night"`)
	s.run(0, "import text")
	require.Equal(s.t, "succeeded", s.outcomes("each night"))
	require.Regexp(s.t, `^\[{"name":"each night",[^{]*"missed":"once","paused":true`, s.run(0, "schedules --json"))

	s.replaceIn(file, "30 2", "30 3")
	require.Contains(s.t, s.run(0, "import text --dry-run"), "cron: 30 2 * * * => 30 3 * * *")
	s.replaceIn(file, "30 3", "30 33")
	require.Contains(s.t, s.run(2, "import text"), "nightly.json: ")
	s.write(file, `{"script": "Count", "cron": "@daily", "variables": {"password": "hunter2hunter2"}}`)
	require.Contains(s.t, s.run(2, "import text"), "never holds its value")
	s.write(file, `{"script": "Count", "after_script": "Count"}`)
	require.Contains(s.t, s.run(2, "import text"), "for ever")
}

func driverMergesSchedules(s site) {
	s.write("base", `{"name": "n", "script": "Count", "cron": "@daily"}`)
	s.write("ours", `{"name": "n", "script": "Count", "cron": "@daily", "missed": "once"}`)
	s.write("theirs", `{"name": "n", "script": "Count", "cron": "@hourly", "overlap": "skip"}`)
	s.run(0, "merge base ours theirs")
	require.JSONEq(s.t, `{"name": "n", "script": "Count", "cron": "@hourly", "missed": "once", "overlap": "skip"}`, s.read("ours"))

	s.write("theirs", `{"name": "n", "script": "Count", "cron": "@weekly"}`)
	s.run(2, "merge base ours theirs")
	require.Contains(s.t, s.read("ours"), "<<<<<<<")
}
