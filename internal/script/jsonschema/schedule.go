package jsonschema

import (
	"encoding/json"

	"stevedore/internal/base/rawjson"
)

// OfSchedules returns the schema of a schedule's file.
func OfSchedules() []byte {
	text := func(meaning string) schema { return of("string").meaning(meaning) }
	duration := schema{Type: []string{"string"}, Pattern: `^([0-9.]+(h|m|s|ms))+$`, Examples: []string{"30s", "15m", "1h30m"}}
	notify := object(map[string]schema{
		"connection": text("A mail server or a webhook."),
		"to":         listOf(of("string")).meaning("The addresses, for a mail."),
		"on":         listOf(oneOf("failure", "rejects", "task")).meaning("By default, all three."),
		"late_after": duration.meaning("Tell of a run that has not ended so long after it was due."),
		"file_by":    text("A cron expression. At each of its times, a file must have come since the one before."),
	}, "connection")

	whole := object(map[string]schema{
		"$schema": of("string"), "name": of("string"), "comment": of("string"),
		"script":             text("The name of the script that it runs."),
		"environment":        text("The name of the environment to run it in."),
		"variables":          mapOf(of("string")).meaning("They win over the environment's. For a secret, write ${env:NAME}."),
		"cron":               text("The minute, hour, day, month and weekday, such as 30 2 * * *."),
		"time_zone":          text("Such as Europe/Paris. By default, UTC."),
		"missed":             oneOf("all", "once", "skip").meaning("Which missed slots are run. By default, all."),
		"overlap":            oneOf("queue", "skip").meaning("For a slot that is due while its script is running. By default, queue."),
		"files":              text("A file, a folder or a wildcard. Each complete new file starts a run, as ${trigger_file}."),
		"connection":         text("The SFTP or S3 connection of the files."),
		"marker":             text("The file that says that another is complete, such as {name}.done or _SUCCESS."),
		"quiet":              duration.meaning("How long a file must stay unchanged. By default 20s, or none with a marker."),
		"poll":               duration.meaning("The time between two listings. By default, 10s."),
		"existing":           oneOf("run", "skip").meaning("For the files that are there when the schedule is added. By default, run."),
		"after_script":       text("The script whose every success, in the same environment, starts a run."),
		"resume_interrupted": of("boolean").meaning("Resume, once, a run that was cut off by the end of its server."),
		"notify":             notify,
	}, "script")
	whole.Dialect = draft7
	whole.Title = "Stevedore schedule"
	whole.AnyOf = []schema{{Required: []string{"cron"}}, {Required: []string{"files"}}, {Required: []string{"after_script"}}}

	return rawjson.Format(rawjson.Encode(whole), func(path []string, _ json.RawMessage) rawjson.Spacing {
		if len(path) <= 1 {
			return rawjson.OwnLines
		}
		return rawjson.OneLine
	})
}
