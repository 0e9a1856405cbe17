package sftp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// hostKeys decides whether a server is the one that it claims to be.
type hostKeys struct {
	file        string
	fingerprint string // if set, the file is not used
	ask         func(context.Context, connectors.HostKey) bool
}

// keyKinds has the algorithms of each kind of key, in OpenSSH's order, so that both programs show the same fingerprint.
var keyKinds = [][]string{
	{ssh.KeyAlgoED25519},
	{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA},
}

// normalFingerprint undoes what a URL does to a plus sign, and adds the prefix that people leave out.
func normalFingerprint(typed string) string {
	if typed == "" {
		return ""
	}
	return "SHA256:" + strings.TrimRight(strings.TrimPrefix(strings.ReplaceAll(typed, " ", "+"), "SHA256:"), "=")
}

// unknownKeyError ends the handshake with a server that is met for the first time.
type unknownKeyError struct{ key ssh.PublicKey }

func (unknownKeyError) Error() string { return "the host key is not known" }

// keyCheck is how one handshake checks the server's key.
type keyCheck struct {
	algorithms []string
	callback   ssh.HostKeyCallback
}

// checks returns the ways in which a server may prove itself, to be tried in turn.
// A server shows only one of its keys in a handshake, and a fingerprint does not tell which kind it is of.
func (h hostKeys) checks(address string) ([]keyCheck, error) {
	var anyKind []keyCheck
	for first := range keyKinds {
		check := keyCheck{callback: h.checkFingerprint}
		for i := range keyKinds {
			check.algorithms = append(check.algorithms, keyKinds[(first+i)%len(keyKinds)]...)
		}
		anyKind = append(anyKind, check)
	}
	if h.fingerprint != "" {
		return anyKind, nil
	}

	known, err := knownhosts.NewDB(h.file)
	if errors.Is(err, fs.ErrNotExist) {
		known, err = knownhosts.NewDB()
	}
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("cannot read the known hosts file: %w; correct it, or name another in known_hosts", err)
	}

	// The kinds that the file has come first, or a server with several keys would seem to have changed.
	algorithms := append(known.HostKeyAlgorithms(address), anyKind[0].algorithms...)
	return []keyCheck{{algorithms: algorithms, callback: h.checkIn(known)}}, nil
}

func (h hostKeys) checkFingerprint(address string, _ net.Addr, key ssh.PublicKey) error {
	if ssh.FingerprintSHA256(key) == h.fingerprint {
		return nil
	}
	return errcode.ChangedHostKey.Errorf("%s has the key %s, and host_key is %s, so it may be another machine; "+
		"ask its owner, and correct host_key if the key was replaced", address, ssh.FingerprintSHA256(key), h.fingerprint)
}

func (h hostKeys) checkIn(known *knownhosts.HostKeyDB) ssh.HostKeyCallback {
	return func(address string, remote net.Addr, key ssh.PublicKey) error {
		err := known.HostKeyCallback()(address, remote, key)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			return unknownKeyError{key}
		case knownhosts.IsHostKeyChanged(err):
			return errcode.ChangedHostKey.Errorf("%s has the key %s, and %s has another for it, so it may be another machine; "+
				"ask its owner, and if the key was replaced, remove the old one with: ssh-keygen -f %[3]q -R %[4]q",
				address, ssh.FingerprintSHA256(key), h.file, knownhosts.Normalize(address))
		}
		return errcode.ChangedHostKey.Errorf("%s refuses the key %s of %s: %w", h.file, ssh.FingerprintSHA256(key), address, err)
	}
}

// asking lets one question be open at a time, so that two nodes do not ask about the same server.
var asking sync.Mutex

// trust adds a key to the file if the user agrees.
func (h hostKeys) trust(ctx context.Context, address string, key ssh.PublicKey) error {
	asking.Lock()
	defer asking.Unlock()
	if known, err := knownhosts.NewDB(h.file); err == nil && len(known.HostKeys(address)) > 0 {
		return nil // it was answered meanwhile, and the next handshake checks it
	}

	shown := connectors.HostKey{Server: address, Algorithm: key.Type(), Fingerprint: ssh.FingerprintSHA256(key), File: h.file}
	if h.ask == nil || !h.ask(ctx, shown) {
		return errcode.UnknownHostKey.Errorf("%s is not in %s, and its %s key has the fingerprint %s. If its owner confirms that, "+
			"test the connection in the window and trust it, or give the connection the option host_key=%[4]s",
			address, h.file, shown.Algorithm, shown.Fingerprint)
	}

	if err := appendLine(h.file, knownhosts.Line([]string{address}, key)); err != nil {
		return errcode.FileUnwritable.Errorf("cannot keep the server's key: %w", err)
	}
	return nil
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if before, _ := os.ReadFile(path); len(before) > 0 && before[len(before)-1] != '\n' {
		line = "\n" + line
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
