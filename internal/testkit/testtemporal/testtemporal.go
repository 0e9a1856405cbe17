// Package testtemporal starts a real Temporal server on loopback, with its update check off.
package testtemporal

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testenv"
)

// server is shared by the tests of one package, and ends with their process.
var server = sync.OnceValues(start)

// Address returns the server's host and port.
func Address(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("temporal"); err != nil {
		testenv.Missing(t, "no temporal on the PATH: run `make test`, or `scripts/with-conda temporal temporalio-cli go test ...`")
	}

	address, err := server()
	require.NoError(t, err)
	return address
}

// URL returns that of a new queue, on which a silent worker is given up after two seconds.
func URL(t testing.TB) string {
	t.Helper()
	return fmt.Sprintf("temporal://%s/default?queue=%s&take_over=2", Address(t), rand.Text())
}

// Command returns the output of the temporal program, run against the server.
func Command(t testing.TB, args ...string) string {
	t.Helper()
	output, err := command(t.Context(), append(args, "--address", Address(t))...).Output()
	require.NoError(t, err)
	return string(output)
}

func command(ctx context.Context, args ...string) *exec.Cmd {
	program := exec.CommandContext(ctx, "temporal", append(args, "--disable-config-file", "--disable-config-env")...)
	program.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=true")
	return program
}

func start() (address string, err error) {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address = listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	_ = listener.Close() // it has only found a free port

	ended := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // the signal comes when the thread that started the server ends
		program := command(ctx, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
			"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
		program.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		output, err := program.CombinedOutput()
		ended <- fmt.Errorf("the Temporal server has ended (%w): %s", err, output)
	}()

	for command(ctx, "task-queue", "describe", "--task-queue", "any", "--address", address).Run() != nil {
		select {
		case err := <-ended:
			return "", err
		case <-time.After(200 * time.Millisecond):
		}
	}
	return address, nil
}
