package diagram

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

func TestOnlyARunInWhichAllWentWellIsGreen(t *testing.T) {
	report := func(status runreport.Status, loaded, rejected int64) runreport.Report {
		return runreport.Report{Status: status, Counts: runreport.Counts{Loaded: loaded, Rejected: rejected}}
	}
	recovered := report(runreport.Succeeded, 3, 0)
	recovered.Nodes = map[string]runreport.NodeReport{"load": {Status: runreport.Failed}}

	for _, c := range []struct {
		kind   string
		report runreport.Report
		want   Outcome
	}{
		{projectstore.Ordinary, report(runreport.Succeeded, 3, 0), Outcome{"check", draw.Green, "Succeeded"}},
		{projectstore.Ordinary, report(runreport.Succeeded, 0, 0), Outcome{"check", draw.Green, "Succeeded"}},
		{projectstore.Ordinary, report(runreport.Succeeded, 3, 1), Outcome{"warning", draw.Amber, "Succeeded with rejects"}},
		{projectstore.Ordinary, recovered, Outcome{"warning", draw.Amber, "Succeeded after a failure"}},
		{projectstore.Ordinary, report(runreport.Succeeded, 0, 4), Outcome{"alert", draw.Red, "Loaded nothing"}},
		{projectstore.Ordinary, report(runreport.Incomplete, 3, 1), Outcome{"half", draw.Pink, "Incomplete"}},
		{projectstore.Rehearsal, report(runreport.Succeeded, 3, 1), Outcome{"warning", draw.Amber, "Rehearsed with rejects"}},
		{projectstore.Replay, report(runreport.Succeeded, 1, 0), Outcome{"check", draw.Green, "Replayed"}},
		{projectstore.Replay, report(runreport.Succeeded, 0, 1), Outcome{"alert", draw.Red, "Replay loaded nothing"}},
		{projectstore.Replay, report(runreport.Succeeded, 0, 0), Outcome{"alert", draw.Red, "Replay loaded nothing"}},
	} {
		require.Equal(t, c.want, OutcomeOf(c.kind, c.report))
	}
}
