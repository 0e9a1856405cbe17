package extsort

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddSeesACancelWhenItSorts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sorter := New(4096, true).WithContext(ctx)
	defer sorter.Close()
	cancel()
	var err error
	for i := 0; i < 1000 && err == nil; i++ {
		err = sorter.Add([]byte{byte(i)}, nil)
	}
	require.ErrorIs(t, err, context.Canceled)
}
