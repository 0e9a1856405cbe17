// Package testtls makes a certificate authority for a test, and a server's certificate that it has signed.
package testtls

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Issued is a certificate for 127.0.0.1 alone.
type Issued struct {
	CAFile          string // its name has a space, which a URL must carry
	CertPEM, KeyPEM []byte
	Certificate     tls.Certificate
}

// Issue makes a new authority, and a certificate from it.
func Issue(t testing.TB) Issued {
	t.Helper()
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)

	expiry := time.Now().Add(time.Hour)
	ca := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Test CA"},
		NotAfter:              expiry,
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Test server"},
		NotAfter:    expiry,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	sign := func(template *x509.Certificate, owner *ecdsa.PrivateKey) []byte {
		signed, err := x509.CreateCertificate(rand.Reader, template, ca, &owner.PublicKey, caKey)
		require.NoError(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	issued := Issued{
		CAFile:  filepath.Join(t.TempDir(), "test ca.pem"),
		CertPEM: sign(server, key),
		KeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}
	require.NoError(t, os.WriteFile(issued.CAFile, sign(ca, caKey), 0o600))
	issued.Certificate, err = tls.X509KeyPair(issued.CertPEM, issued.KeyPEM)
	require.NoError(t, err)
	return issued
}
