package errcode

// Errors of schedules.
var (
	InvalidSchedule = define(1250, "invalid_schedule",
		"A schedule has a setting that is wrong, or names something that the project lacks.",
		"Change the setting that the message names.")
	ScheduleNotFound = define(7250, "schedule_not_found",
		"The project has no schedule of that name.",
		"List them with `stevedore schedules`.")
)
