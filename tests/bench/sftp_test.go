package bench

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testssh"
)

// BenchmarkSFTPToPostgres has as its peer OpenSSH's `sftp get`, followed by our own load of the local copy.
func BenchmarkSFTPToPostgres(b *testing.B) {
	needPeer(b, "sftp")
	w := newWarehouse(b, "headless")
	server := testssh.Start(b)
	host, port, err := net.SplitHostPort(server.Address)
	require.NoError(b, err)

	get := running(b, w.dir, 0, "sftp", "-q", "-F", os.DevNull, "-P", port, "-i", server.KeyFile, "-o", "BatchMode=yes",
		"-o", "IdentityAgent=none", "-o", "UserKnownHostsFile="+server.KnownHosts, server.User+"@"+host+":"+w.path("clean.csv"), "got.csv")
	loadCopy := w.filling("theirs", 0, w.program, "load", "got.csv", "--to", w.url, "--table", "theirs")
	getAndLoad := func() testbinary.Outcome {
		got, loaded := get(), loadCopy()
		require.NoError(b, os.Remove(w.path("got.csv")))
		loaded.Wall += got.Wall
		loaded.CPU += got.CPU
		return loaded
	}

	const transferMB = 16 // beyond the local load, for the requests that are on their way
	both := interleave(rounds, getAndLoad, w.loading(0, testssh.Path(w.path("clean.csv")), "--connection", "supplier="+server.URL()))
	checkTargets(b, both[1], both[0], 1.2, both[0].peakMB+transferMB)
	w.requireSameRows()
}
