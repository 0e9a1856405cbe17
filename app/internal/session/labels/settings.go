package labels

import (
	"stevedore/components"
	"stevedore/internal/script"
)

// The settings of a script, as the inspector shows them.
var (
	Transaction = components.Property{
		Name: "transaction", Label: "Transaction", Choices: []string{script.PerStage, script.WholeScript},
		ChoiceLabels: map[string]string{script.PerStage: "One for each stage", script.WholeScript: "One for the whole script"},
		Help:         "With one for the whole script, nothing is committed unless all of it succeeds.",
	}
	MassData = components.Property{
		Name: "mass_data", Label: "Mass data processing", Choices: []string{script.MassDataOn, script.MassDataOff},
		ChoiceLabels: map[string]string{script.MassDataScript: "Apply script settings", script.MassDataOn: "On", script.MassDataOff: "Off"},
		Help:         "On, rows spill to disk past the memory budget. Off, they stay in memory, and the run fails at the budget.",
	}
	Memory = components.Property{
		Name: "memory_mb", Label: "Memory budget (MB)", Help: "The components that hold rows, such as Sort and Lookup, share it.",
	}
	Retries = components.Property{
		Name: "retries", Label: "Retries",
		Help: "How often a stage is tried again when its connection failed and it is known to have rolled back.",
	}
	TimeZone = components.Property{
		Name: "time_zone", Label: "Time zone", Help: "The zone whose date ${today} and ${bizdate} give, such as Europe/Oslo.",
	}
)

var settings = []components.Property{Transaction, MassData, Memory, Retries, TimeZone}
