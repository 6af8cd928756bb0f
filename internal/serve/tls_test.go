package serve

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
)

func selfSigned(t *testing.T) (cert, key string, trusting *http.Transport) {
	t.Helper()
	certPEM, keyPEM, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return string(certPEM), string(keyPEM), &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, ForceAttemptHTTP2: true}
}

func TestTLSAndItsRenewal(t *testing.T) {
	onEachTransport(t, func(t *testing.T, options Options) {
		cert, key, trustsOld := selfSigned(t)
		options.TLSCert, options.TLSKey = writeFile(t, strings.ReplaceAll(cert, "\n", "\r\n")), writeFile(t, key)
		s := start(t, options)
		require.True(t, strings.HasPrefix(s.URL, "https://"))
		s.client.Transport = trustsOld
		assert.Equal(t, "done", call(t.Context(), s.connect(t, ""), "quick", ""))

		cert, key, trustsNew := selfSigned(t)
		replaceFile(t, options.TLSCert, cert)
		s.client.Transport = trustsOld.Clone()
		assert.Equal(t, http.StatusOK, s.knock(t).status, "halfway through, the old pair serves")
		replaceFile(t, options.TLSKey, key)
		s.client.Transport = trustsNew
		assert.Equal(t, http.StatusOK, s.knock(t).status)
	})
}

func TestAKeyOfAnotherCertificateStopsTheStart(t *testing.T) {
	cert, _, _ := selfSigned(t)
	_, key, _ := selfSigned(t)
	options := defaults(StreamableHTTP)
	options.TLSCert, options.TLSKey = writeFile(t, cert), writeFile(t, key)
	_, err := Listen(&slowTools{}, options)
	require.ErrorContains(t, err, "not a PEM certificate and its key")
}
