package background

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothEndsOfAListStayAtHand(t *testing.T) {
	arrivals := make(chan func(), 2)
	before := Dispatch
	Dispatch = func(done func()) { arrivals <- done }
	defer func() { Dispatch = before }()

	pager := &Pager[int]{
		Fetch:  func(_ context.Context, offset, _ int) ([]int, error) { return []int{offset}, nil },
		OnPage: func(err error) { require.NoError(t, err) },
	}
	ends := []int{0, pageSlots * pageSize}
	for _, index := range ends {
		pager.At(index)
	}
	for range ends {
		(<-arrivals)()
	}

	for _, index := range ends {
		item, isAtHand := pager.At(index)
		require.True(t, isAtHand)
		require.Equal(t, index, item)
	}
}
