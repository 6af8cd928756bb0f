package serve

import (
	"crypto/tls"
	"fmt"
)

// newTLSConfig is nil when no certificate is asked for.
func newTLSConfig(options Options) (*tls.Config, error) {
	if options.TLSCert == "" {
		return nil, nil
	}
	load := func() (*tls.Certificate, error) { return readCertificate(options.TLSCert, options.TLSKey) }
	certificate := reloadOnChange(options.Logger, load, options.TLSCert, options.TLSKey)
	if _, err := certificate.get(); err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			// Halfway through a renewal the two files do not match, and the old pair still serves.
			current, _ := certificate.get()
			return current, nil
		},
	}, nil
}

func readCertificate(certPath, keyPath string) (*tls.Certificate, error) {
	cert, err := readSmallFile(certPath)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert: %w", err)
	}
	key, err := readSmallFile(keyPath)
	if err != nil {
		return nil, fmt.Errorf("--tls-key: %w", err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a PEM certificate and its key: %w", certPath, keyPath, err)
	}
	return &pair, nil
}
