package sftp

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// store logs in again if its connection has broken.
type store struct {
	settings *settings

	mu      sync.Mutex
	current *session
}

var (
	_ connectors.Uploader     = (*store)(nil)
	_ connectors.Creator      = (*store)(nil)
	_ connectors.Renamer      = (*store)(nil)
	_ connectors.FolderLister = (*store)(nil)
)

// session is the SFTP channel of one login.
type session struct {
	*sftp.Client
	login *client
}

func openStore(ctx context.Context, endpoint connectors.Endpoint) (connectors.Store, error) {
	s, err := parseSettings(endpoint)
	if err != nil {
		return nil, err
	}

	opened := &store{settings: s}
	if _, err := opened.session(ctx); err != nil && !errors.Is(err, errNoSFTP) { // Check tells of that
		return nil, err
	}
	return opened, nil
}

// errNoSFTP is a server that may still serve as a tunnel.
var errNoSFTP = errors.New("it offers this user no SFTP")

func (s *store) session(ctx context.Context) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && !s.current.login.hasEnded() {
		return s.current, nil
	}

	login, err := s.settings.connect(ctx)
	if err != nil {
		return nil, err
	}

	starting, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	defer context.AfterFunc(starting, func() { _ = login.Close() })()

	isParallel := !s.settings.isSerial
	files, err := sftp.NewClient(login.Client, sftp.UseConcurrentReads(isParallel), sftp.UseConcurrentWrites(isParallel))
	if err == nil {
		s.current = &session{Client: files, login: login}
		return s.current, nil
	}

	defer login.Close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if !login.answers() {
		return nil, s.errLost(err)
	}
	return nil, errcode.LoginFailed.Errorf("%s took the login, but %w (%v)", s.settings.address, errNoSFTP, err)
}

// answers tells whether the connection still works.
func (c *client) answers() bool {
	_, _, err := c.SendRequest("keepalive@openssh.com", true, nil)
	return err == nil
}

func (s *store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.end()
	}
	return nil
}

// end closes the connection, which also ends every request that is waiting.
func (s *session) end() {
	_ = s.login.Close() // whatever it wrote has been confirmed already
	<-s.login.ended
}

// endOnCancel ends the session if a request has not returned soon after its context has ended. The library's requests take none.
func (s *session) endOnCancel(ctx context.Context) (returned func()) {
	const patience = time.Second
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-done:
		case <-time.After(patience):
			s.end()
		}
	})
	return func() {
		stop()
		close(done)
	}
}

// action is what is done to a file, for messages.
type action struct {
	verb    string
	failure *errcode.Kind
}

var (
	reading  = action{"read", errcode.FileUnreadable}
	listing  = action{"list", errcode.FileUnreadable}
	writing  = action{"write", errcode.FileUnwritable}
	deleting = action{"delete", errcode.FileUnwritable}
)

// do calls use with a session, and with the path as the server knows it.
func (s *store) do(ctx context.Context, what action, path string, use func(files *session, remote string) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}

	remote, err := remotePath(path)
	if err != nil {
		return err
	}

	files, err := s.session(ctx)
	if err != nil {
		return err
	}
	defer files.endOnCancel(ctx)()

	return s.classify(ctx, files, what, path, use(files, remote))
}

func (s *store) classify(ctx context.Context, files *session, what action, path string, err error) error {
	_, isStatus := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errcode.Of(err) != errcode.Unexpected, errors.Is(err, errors.ErrUnsupported):
		return err
	case errors.Is(err, fs.ErrNotExist) && what != writing:
		return errcode.FileNotFound.Errorf("%s does not exist; check the path, which starts from the server's root", path)
	case errors.Is(err, fs.ErrPermission):
		return what.failure.Errorf("the server does not let %s %s %s", s.settings.user, what.verb, path)
	case errors.Is(err, sftp.ErrSSHFxConnectionLost), !isStatus && !files.login.answers():
		files.end()
		return s.errLost(err)
	}
	return what.failure.Errorf("cannot %s %s: %w", what.verb, path, err)
}

func (s *store) errLost(cause error) error {
	return errcode.ConnectionLost.Errorf("the connection to %s broke: %v", s.settings.address, cause)
}

func (s *store) Check(ctx context.Context) (string, error) {
	files, err := s.session(ctx)
	if errors.Is(err, errNoSFTP) {
		return "SSH, for tunnels only: " + errNoSFTP.Error(), nil
	}
	if err != nil {
		return "", err
	}

	folder, err := s.StartFolder(ctx)
	if err != nil {
		return "", err
	}
	err = s.do(ctx, listing, folder, func(files *session, remote string) error {
		_, err := files.Stat(remote)
		return err
	})
	return "SFTP on " + strings.TrimPrefix(string(files.login.ServerVersion()), "SSH-2.0-"), err
}

// remotePath takes a path as it is written: a name may hold ?, # and %, so it is no URL.
// The connection decides which server that is, so that an environment can put another in its place.
func remotePath(path string) (string, error) {
	_, rest, isURL := strings.Cut(path, "://")
	host, remote, hasSlash := strings.Cut(rest, "/")
	user, _, hasUser := strings.Cut(host, "@")
	if !isURL || host == "" || !hasSlash || hasUser && strings.Contains(user, ":") {
		return "", errcode.InvalidProperty.Errorf(
			"the path must look like sftp://host/absolute/path; a password belongs in an SFTP connection")
	}

	if inHome, ok := strings.CutPrefix(remote, "~/"); ok {
		return "./" + inHome, nil
	}
	return "/" + remote, nil
}
