// Package cafile reads the file that a connection's ca_file option names.
package cafile

import (
	"crypto/x509"
	"os"

	"stevedore/connectors/errcode"
)

// Read returns nil, which stands for the system's certificates, if there is no file.
func Read(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}

	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("cannot read ca_file: %w", err)
	}

	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errcode.InvalidURL.Errorf("the ca_file %s holds no PEM certificate", caFile)
	}
	return roots, nil
}
