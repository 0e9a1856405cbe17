package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

func TestARunInWhichNoNodeCanAskForItsRejectsKeepsNone(t *testing.T) {
	registry, err := components.NewRegistry()
	require.NoError(t, err)
	e := &Engine{Components: registry}

	log := e.newPlainContext(&script.Script{}, RunOptions{}).rejects
	require.NoError(t, log.add("stage", record.Reject{Line: 1}, 0))
	require.Empty(t, log.first.rejects)
}

func TestTheRejectsOfAStageThatIsTriedAgainMakeRoomForItsNewOnes(t *testing.T) {
	log := newRejectLog(RunOptions{})
	require.NoError(t, log.add("stage", record.Reject{Line: 9}, 0))
	require.NoError(t, log.add("stage", record.Reject{Line: 1, Raw: strings.Repeat("x", builtinapi.FirstRejectBytes)}, 0))
	require.NoError(t, log.add("stage", record.Reject{Line: 2}, 0))
	require.Len(t, log.first.rejects, 2)

	isDone, err := log.retract("stage", 2)
	require.NoError(t, err)
	require.True(t, isDone)
	require.NoError(t, log.add("stage", record.Reject{Line: 3}, 0))
	kept, err := log.firstRejects()
	require.NoError(t, err)
	require.Equal(t, []record.Reject{{Line: 3}, {Line: 9}}, kept)
}

func TestRejectsThatAreMixedWithAnotherCallsAreNotTakenBack(t *testing.T) {
	log := newRejectLog(RunOptions{})
	require.NoError(t, log.add("first", record.Reject{Line: 1}, 0))
	require.NoError(t, log.add("second", record.Reject{Line: 2}, 0))

	isDone, err := log.retract("first", 1)
	require.NoError(t, err)
	require.False(t, isDone)

	isDone, err = log.retract("second", 1)
	require.NoError(t, err)
	require.True(t, isDone)
	require.Equal(t, []record.Reject{{Line: 1}}, log.first.rejects)
}
