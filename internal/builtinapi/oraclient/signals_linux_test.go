package oraclient_test

import (
	"database/sql/driver"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"unsafe"

	"github.com/godror/godror"
	"github.com/stretchr/testify/require"

	"stevedore/internal/builtinapi/oraclient"
)

// action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uintptr }

const onStack = 0x08000000

// swapInterruptAction returns the action for SIGINT, and sets another unless that is nil.
func swapInterruptAction(t *testing.T, next *action) (old action) {
	const maskBytes = 8
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGINT),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&old)), maskBytes, 0, 0)
	require.Zero(t, errno)
	return old
}

func TestALoginLeavesCtrlCOnGosSignalStack(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // a background job starts with it ignored
	defer signal.Reset(os.Interrupt)
	original := swapInterruptAction(t, nil)
	defer swapInterruptAction(t, &original)

	ctx := oraclient.WithDialer(t.Context(), func(godror.ConnectionParams) (driver.Conn, error) {
		asInstantClientLeavesIt := original
		asInstantClientLeavesIt.flags &^= onStack
		swapInterruptAction(t, &asInstantClientLeavesIt)
		return nil, errors.New("refused")
	})
	_, err := oraclient.Connect(ctx, godror.ConnectionParams{})
	require.EqualError(t, err, "refused")
	after := swapInterruptAction(t, nil)
	require.Equal(t, original.handler, after.handler)
	require.NotZero(t, after.flags&onStack)
}
