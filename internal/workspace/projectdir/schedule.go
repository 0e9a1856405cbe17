package projectdir

import (
	"encoding/json"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/schedule"
)

// scheduleFile is a schedule as a folder has it.
type scheduleFile struct {
	Schema string `json:"$schema,omitempty"` // for editors
	schedule.Schedule
}

// ParseSchedule reads a schedule's file. It refuses a key that it does not know.
func ParseSchedule(data []byte) (schedule.Schedule, error) {
	var file scheduleFile
	err := script.Decode(data, &file)
	return file.Schedule, err
}

// FormatSchedule returns the file of a schedule's document. An empty line parts the settings, so that git can merge their changes.
func FormatSchedule(document json.RawMessage, schemaPath string) []byte {
	file := scheduleFile{Schema: schemaPath, Schedule: definition.ScheduleIn(document)}
	return rawjson.Format(rawjson.Encode(file), func(_ []string, value json.RawMessage) rawjson.Spacing {
		if rawjson.IsList(value) {
			return rawjson.OneLine
		}
		return rawjson.Apart
	})
}
