package scheduler

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine/runreport"
	_ "stevedore/internal/testkit/testseed"
	"stevedore/internal/workspace/schedule"
)

// watchClock is the oracle. It reads a zone's clock every quarter of an hour, and returns each slot as its time and its day.
// It knows only expressions whose fields are * or lists of numbers.
func watchClock(t require.TestingT, expression, zoneName string, after, until time.Time) []string {
	zone, err := time.LoadLocation(zoneName)
	require.NoError(t, err)
	fields := strings.Fields(expression)
	has := func(field, value int) bool {
		return fields[field] == "*" || slices.Contains(strings.Split(fields[field], ","), strconv.Itoa(value))
	}
	matches := func(r time.Time) bool {
		isDay := has(2, r.Day()) && has(4, int(r.Weekday()))
		if fields[2] != "*" && fields[4] != "*" {
			isDay = has(2, r.Day()) || has(4, int(r.Weekday()))
		}
		return isDay && has(0, r.Minute()) && has(1, r.Hour()) && has(3, int(r.Month()))
	}

	const step = 15 * time.Minute
	days := map[int64]string{}
	var highest time.Time // of the readings so far
	for at := after.Truncate(step).Add(-24 * time.Hour); !at.After(until); at = at.Add(step) {
		l := at.In(zone)
		reading := time.Date(l.Year(), l.Month(), l.Day(), l.Hour(), l.Minute(), 0, 0, time.UTC)
		for skipped := highest.Add(step); !highest.IsZero() && skipped.Before(reading); skipped = skipped.Add(step) {
			if matches(skipped) {
				days[at.Add(skipped.Sub(highest)-step).Unix()] = skipped.Format(time.DateOnly)
			}
		}

		isNew := reading.After(highest)
		if matches(reading) && (isNew || fields[1] == "*") {
			days[at.Unix()] = reading.Format(time.DateOnly)
		}
		if isNew {
			highest = reading
		}
	}

	var slots []string
	for _, at := range slices.Sorted(maps.Keys(days)) {
		if at > after.Unix() && at <= until.Unix() {
			slots = append(slots, slotText(time.Unix(at, 0), days[at]))
		}
	}
	return slots
}

func slotText(at time.Time, day string) string { return at.UTC().Format(time.RFC3339) + " for " + day }

func TestSlotsAroundAnyChangeOfTheClockAreTheOracles(t *testing.T) {
	zones := []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "America/Nuuk", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		field := func(name string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, name) }
		expression := strings.Join([]string{
			field("minute", "0", "30", "15,45", "0,15,30,45"), field("hour", "*", "0", "1", "2", "3", "23", "1,2,3", "0,23"),
			field("day", "*", "*", "1,28"), "*", field("weekday", "*", "*", "0", "6"),
		}, " ")
		zoneName := field("zone", zones...)
		zone, _ := time.LoadLocation(zoneName)
		month := time.Month(rapid.SampledFrom([]int{2, 8}).Draw(t, "month"))
		_, change := time.Date(rapid.IntRange(2025, 2045).Draw(t, "year"), month, 1, 0, 0, 0, 0, zone).ZoneBounds()
		after := change.Add(time.Duration(rapid.IntRange(-200, 200).Draw(t, "minutes")) * time.Minute)
		until := change.Add(48 * time.Hour)

		cron, err := schedule.ParseCron(expression, zoneName)
		require.NoError(t, err)
		var got []string
		for slot := cron.Next(after); !slot.Time.After(until); slot = cron.Next(slot.Time) {
			got = append(got, slotText(slot.Time, slot.Day))
		}
		require.Equal(t, watchClock(t, expression, zoneName, after, until), got)
	})
}

func TestAYearWithRestartsRunsEachSlotOnce(t *testing.T) {
	// The third expression of each zone has the days on which its clock changes.
	for zone, expressions := range map[string][]string{
		"Europe/Berlin":       {"30 2 * * *", "0 0 1 * 1", "0 * 28,31 3,10 *"},
		"America/New_York":    {"30 1 * * *", "0 2 13 * 0", "30 * 7,14 3,11 *"},
		"Australia/Lord_Howe": {"15 2 * * *", "45 1 31 * 0", "45 * 3,4 4,10 *"},
	} {
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			runAYear(t, zone, expressions)
		})
	}
}

func runAYear(t *testing.T, zone string, expressions []string) {
	s := newSite(t)
	start := time.Date(2027, 1, 1, 0, 7, 0, 0, time.UTC)
	end := start.AddDate(1, 0, 0)
	s.clock.Store(start.Unix())
	for _, expression := range expressions {
		s.saveScript(expression, logging)
		s.add(fmt.Sprintf(`"name": %q, "script": %[1]q, "cron": %[1]q, "time_zone": %q`, expression, zone))
	}

	var mu sync.Mutex
	ran := map[string]map[int64]string{} // the slot of each run, by schedule
	for _, expression := range expressions {
		ran[expression] = map[int64]string{}
	}
	options := ServerOptions{OnEnd: func(l Launch, report runreport.Report) {
		mu.Lock()
		defer mu.Unlock()
		slot := slotText(l.Occurrence.Due, report.Variables["today"].Text)
		if l.Occurrence.Due.After(s.Now()) || report.Status != runreport.Succeeded {
			slot += " too early, or with no success"
		}
		ran[l.Schedule.Name][*report.Run] = slot
	}}

	random := rand.New(rand.NewPCG(1, uint64(len(zone))))
	servers := []*testServer{s.startWith(options), s.startWith(options)}
	abandoned := 0
	for s.Now().Before(end) {
		s.pass(time.Duration(random.Int64N(int64(40 * time.Hour))))
		which := random.IntN(len(servers))
		switch random.IntN(12) {
		case 0: // an outage
			s.pass(time.Duration(random.Int64N(int64(9 * 24 * time.Hour))))
		case 1:
			s.pass(-time.Duration(random.Int64N(int64(60 * time.Hour))))
		case 2, 3, 4:
			abandoned += servers[which].claimAndDie()
			servers[which] = s.startWith(options)
		}

		var both sync.WaitGroup
		for range 1 + random.IntN(3) { // so some are still queued at the next restart
			both.Go(servers[0].step)
			both.Go(servers[1].step)
			both.Wait()
		}
	}
	servers[0].settle()

	require.Greater(t, abandoned, 50)
	for _, expression := range expressions {
		want := watchClock(t, expression, zone, start, s.Now())
		runs := slices.Sorted(maps.Keys(ran[expression]))
		for i := range min(len(want), len(runs)) {
			require.Equal(t, want[i], ran[expression][runs[i]], expression)
		}
		require.Equal(t, len(want), len(runs), expression)
	}
}

// claimAndDie stops as kill -9 would between its claims and their runs. It returns how many it had.
func (s *testServer) claimAndDie() (claims int) {
	entries, err := s.entries()
	require.NoError(s.t, err)
	for _, e := range entries {
		require.NoError(s.t, s.recordSlots(e))
		claimed, err := s.project.Occurrences.Claim(e.queue(), s.id, s.Now())
		require.NoError(s.t, err)
		if claimed != nil {
			claims++
		}
	}

	s.die()
	return claims
}
