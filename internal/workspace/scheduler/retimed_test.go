package scheduler

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADailyScheduleRunsEachDayOnceHoweverItsTimeIsMoved(t *testing.T) {
	const days = 60
	random := rand.New(rand.NewPCG(1, 2))
	s := newSite(t)
	began := s.Now()
	server := s.start()
	s.add(`"cron": "0 12 * * *"`)
	s.pass(24 * time.Hour)
	server.settle()

	for range days*24 - 13 { // up to 23:00
		s.pass(time.Hour)
		if random.IntN(12) == 0 {
			s.add(fmt.Sprintf(`"cron": "0 %d * * *"`, random.IntN(24)))
		}
		server.settle()
	}

	var eachDay []string
	for day := range days {
		eachDay = append(eachDay, began.AddDate(0, 0, day+1).Format(time.DateOnly))
	}
	require.Equal(t, strings.Join(eachDay, " "), s.days())

	queued, err := s.Backfill("s", Backfill{From: began.Add(12 * time.Hour), To: s.Now()})
	require.NoError(t, err)
	require.Empty(t, queued)
}
