package secret

import (
	"sync"

	"github.com/zalando/go-keyring"
)

const service = "stevedore"

// Passwords holds passwords by account. They go to the system's keyring, or
// stay in memory until the program ends if there is none. The zero value is ready to use.
type Passwords struct {
	mu     sync.Mutex
	memory map[string]string
}

// Remember keeps a password until the program ends.
func (p *Passwords) Remember(account, password string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.memory == nil {
		p.memory = map[string]string{}
	}
	p.memory[account] = password
}

// Save keeps a password, and tells whether the keyring took it.
func (p *Passwords) Save(account, password string) bool {
	p.Remember(account, password)
	return keyring.Set(service, account, password) == nil
}

// Get returns an account's password, if it is known.
func (p *Passwords) Get(account string) (string, bool) {
	p.mu.Lock()
	password, known := p.memory[account]
	p.mu.Unlock()
	if known {
		return password, true
	}
	password, err := keyring.Get(service, account)
	return password, err == nil
}

// Forget drops the copy in memory, so that a wrong password is asked for again.
func (p *Passwords) Forget(account string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.memory, account)
}

// Delete removes a password from memory and from the keyring.
func (p *Passwords) Delete(account string) {
	p.Forget(account)
	_ = keyring.Delete(service, account) // there may be no entry, or no keyring
}
