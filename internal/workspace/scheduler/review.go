package scheduler

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// notification makes a message. Its first line is the subject of a mail.
func (m Manager) notification(s schedule.Schedule, key, headline string, lines ...string) projectstore.Notification {
	subject := fmt.Sprintf("Schedule %s of %s %s", s.Name, filepath.Base(m.project.Path()), headline)
	return projectstore.Notification{Key: key, Schedule: s.Name, Message: subject + "\n\n" + strings.Join(lines, "\n")}
}

// reviewEnded decides what follows from each scheduled run that has ended, also by a crash or in another program.
func (m Manager) reviewEnded(entries []entry) error {
	const atOnce = 100
	ended, err := m.project.Occurrences.Unreviewed(atOnce)
	if err != nil {
		return err
	}

	for _, o := range ended {
		var s schedule.Schedule // one that has been deleted tells nobody
		if at := slices.IndexFunc(entries, func(e entry) bool { return e.Name == o.Schedule }); at >= 0 {
			s = entries[at].Schedule
		}
		if err := m.review(s, o); err != nil {
			return err
		}
	}
	return nil
}

func (m Manager) review(s schedule.Schedule, o projectstore.Occurrence) error {
	wasCutOff := o.Outcome == outcomeOf(runreport.Interrupted) || o.Reason == errStopped.Error()
	if s.ResumeInterrupted && wasCutOff && !o.Resumed && !o.Backfill {
		return m.project.Occurrences.QueueToResume(o)
	}
	if s.Notify.Connection == "" {
		return m.project.Occurrences.Review(o, nil)
	}

	run, err := m.project.Runs.Get(o.Run)
	if err != nil && !errcode.RunNotFound.Is(err) {
		return err
	}
	report, _ := receipt.ReportOf(run) // of a pruned or damaged run, the outcome and the reason are still worth telling
	return m.project.Occurrences.Review(o, m.notificationsOf(s, o, report))
}

// notificationsOf gives at most one, since each has the counts.
func (m Manager) notificationsOf(s schedule.Schedule, o projectstore.Occurrence, report runreport.Report) []projectstore.Notification {
	one := func(key, headline, command string) []projectstore.Notification {
		lines := []string{fmt.Sprintf("Run %d of %s, for %s: %s.", o.Run, s.Script, Subject(o, s.Zone()), countsOf(report))}
		if o.Reason != "" {
			lines = append(lines, o.Reason)
		}
		lines = append(lines, fmt.Sprintf("See: stevedore %s --project %s", command, m.project.Path()))
		return []projectstore.Notification{m.notification(s, key, headline, lines...)}
	}

	status := runreport.Status(o.Outcome)
	hasFailed := status != runreport.Succeeded && status != runreport.Waiting
	switch {
	case status == runreport.Waiting && report.Task != nil && s.Notify.Tells(schedule.OnTask):
		return one(fmt.Sprintf("task %d", *report.Task), fmt.Sprintf("waits for the answer to task %d", *report.Task), "tasks")
	case hasFailed && s.Notify.Tells(schedule.OnFailure):
		return one(fmt.Sprintf("failure %d", o.ID), "has a run that ended as "+string(status), fmt.Sprintf("receipt %d", o.Run))
	case report.Rejected > 0 && s.Notify.Tells(schedule.OnRejects):
		return one(fmt.Sprintf("rejects %d", o.ID), "rejected "+runreport.Rows(report.Rejected), fmt.Sprintf("rejects %d", o.Run))
	}
	return nil
}

// reviewLate tells of the occurrences that have become late. After an outage, one message is about them all.
func (m Manager) reviewLate(e entry) error {
	if e.Notify.LateAfter == 0 || e.state.Paused {
		return nil
	}

	dueBy := m.Now().Add(-time.Duration(e.Notify.LateAfter))
	return m.project.Occurrences.ReviewLate(e.Name, dueBy, func(oldest projectstore.Occurrence, count int) projectstore.Notification {
		lines := []string{fmt.Sprintf("The run of %s for %s has not ended within %s. Its state is: %s.",
			e.Script, Subject(oldest, e.Zone()), e.Notify.LateAfter, oldest.Outcome)}
		if oldest.Reason != "" {
			lines = append(lines, oldest.Reason)
		}
		if count > 1 {
			lines = append(lines, fmt.Sprintf("%d more are late too.", count-1))
		}
		return m.notification(e.Schedule, fmt.Sprintf("late %d", oldest.ID), "is late", lines...)
	})
}
