package sftp

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"stevedore/connectors/errcode"
)

// login is the ways in which a user may prove who they are.
type login struct {
	methods []ssh.AuthMethod
	tried   string // for a message
	agent   io.Closer
}

func (l login) close() {
	if l.agent != nil {
		_ = l.agent.Close() // it has only signed
	}
}

func (s *settings) newLogin() (login, error) {
	switch {
	case s.keyFile != "":
		return s.keyLogin()
	case s.password != "":
		return login{methods: passwordMethods(s.password), tried: "the password"}, nil
	}

	l := login{tried: "the keys of the SSH agent and of ~/.ssh"}
	var signers []ssh.Signer
	signers, l.agent = agentKeys()
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		contents, _ := os.ReadFile(expandHome("~/.ssh/" + name)) // few people have all three
		if signer, err := ssh.ParsePrivateKey(contents); err == nil {
			signers = append(signers, signer)
		}
	}

	l.methods = []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	return l, nil
}

func (s *settings) keyLogin() (login, error) {
	contents, err := os.ReadFile(s.keyFile)
	if err != nil {
		return login{}, errcode.InvalidURL.Errorf("cannot read key_file: %w", err)
	}

	l := login{tried: "the key " + s.keyFile}
	signer, err := ssh.ParsePrivateKey(contents)
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case isLocked && s.password == "":
		return s.agentLogin(l, locked.PublicKey)
	case isLocked: // the password is the key's, so the server must not see it
		signer, err = ssh.ParsePrivateKeyWithPassphrase(contents, []byte(s.password))
		if err != nil {
			return l, errcode.LoginFailed.Errorf("the password is not the passphrase of the key %s", s.keyFile)
		}
		l.methods = []ssh.AuthMethod{ssh.PublicKeys(signer)}
		return l, nil
	case err != nil && bytes.HasPrefix(contents, []byte("PuTTY")):
		return l, errcode.InvalidURL.Errorf("%s is a PuTTY key; in PuTTYgen, choose Conversions > Export OpenSSH key", s.keyFile)
	case err != nil:
		return l, errcode.InvalidURL.Errorf("%s holds no private key (%v); key_file is the one without .pub", s.keyFile, err)
	}

	l.methods = []ssh.AuthMethod{ssh.PublicKeys(signer)}
	if s.password != "" { // some servers ask for both
		l.methods = append(l.methods, passwordMethods(s.password)...)
		l.tried += " and the password"
	}
	return l, nil
}

// agentLogin is for a key with a passphrase that was not given. The agent may hold it unlocked.
func (s *settings) agentLogin(l login, wanted ssh.PublicKey) (login, error) {
	var signers []ssh.Signer
	signers, l.agent = agentKeys()
	for _, signer := range signers {
		if wanted != nil && bytes.Equal(signer.PublicKey().Marshal(), wanted.Marshal()) {
			l.methods = []ssh.AuthMethod{ssh.PublicKeys(signer)}
			return l, nil
		}
	}

	l.close()
	return login{}, errcode.LoginFailed.Errorf(
		"the key %s has a passphrase; give it as the connection's password, or add the key to the SSH agent", s.keyFile)
}

// agentKeys returns none if there is no agent.
func agentKeys() ([]ssh.Signer, io.Closer) {
	var socket io.ReadWriteCloser
	var err error
	if runtime.GOOS == "windows" {
		socket, err = os.OpenFile(`\\.\pipe\openssh-ssh-agent`, os.O_RDWR, 0)
	} else {
		socket, err = net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	}
	if err != nil {
		return nil, nil
	}

	signers, _ := agent.NewClient(socket).Signers() // the login's failure names the agent
	return signers, socket
}

// passwordMethods also serves a server that asks for the password as a question.
func passwordMethods(password string) []ssh.AuthMethod {
	answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		answers := make([]string, len(questions))
		if len(answers) > 0 {
			answers[0] = password
		}
		return answers, nil
	}
	return []ssh.AuthMethod{ssh.Password(password), ssh.KeyboardInteractive(answer)}
}
