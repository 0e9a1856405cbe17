package account

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWaitingIsNotCountedAsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := new(Run).NewScript("").NewNode("load", Role{})
		for range 2 {
			began := time.Now()
			time.Sleep(time.Second)
			asked := time.Now()
			time.Sleep(5 * time.Second)
			node.AddWait(asked)
			node.AddPhase(began)
		}
		require.InDelta(t, 2, node.Figures().BusySeconds, 0)
	})
}
