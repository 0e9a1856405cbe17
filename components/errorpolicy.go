package components

// ErrorsGroup is the heading under which every target says what happens to the rows that fail.
const ErrorsGroup = "Errors"

// The properties of the error policy. A target with an OwnErrorRule starts from these, so that all targets read alike.
var (
	OnErrorProperty = Property{
		Name: "on_error", Label: "When a row fails", Group: ErrorsGroup, Kind: Choice, Variables: true,
		Choices: []string{"route", "discard", "stop"}, Default: "route",
		ChoiceLabels: map[string]string{"route": "Keep it as error data", "discard": "Only count it", "stop": "Fail at once"},
		Help:         "A row that is kept can be corrected and replayed, and goes to the errors port.",
	}
	MaxErrorsProperty = Property{
		Name: "max_errors", Label: "Rejected rows allowed", Group: ErrorsGroup, Kind: Integer, Variables: true, Default: "0", Min: -1,
		Help: "Counts every row rejected on the way here. -1 is no limit.",
	}
	OverLimitProperty = Property{
		Name: "over_limit", Label: "Past that limit", Group: ErrorsGroup, Kind: Choice, Variables: true,
		Choices: []string{"abort", "ask_strict", "ask", "proceed"}, Default: "abort",
		ChoiceLabels: map[string]string{
			"abort": "Fail, and commit nothing", "ask_strict": "Ask: abort or retry", "ask": "Ask: abort, retry or proceed",
			"proceed": "Load the good rows anyway",
		},
		Help: "A run that asks commits nothing, and waits until its task is answered.",
	}
)

var errorPolicy = []Property{OnErrorProperty, MaxErrorsProperty, OverLimitProperty}

// FailureSwitch is OnErrorProperty for a target whose rule is one Boolean, which is off by default. keeps is the value,
// "true" or "false", under which a failed row is kept as error data.
func FailureSwitch(name, keeps, help string) Property {
	labels := map[string]string{"true": OnErrorProperty.ChoiceLabel("stop"), "false": OnErrorProperty.ChoiceLabel("stop")}
	labels[keeps] = OnErrorProperty.ChoiceLabel("route")
	return Property{
		Name: name, Label: OnErrorProperty.Label, Group: ErrorsGroup, Kind: Boolean, Variables: true, Default: "false",
		ChoiceLabels: labels, Help: help,
	}
}
