package redact

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextHidesWhatErrorsQuote(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("export JOIN=MARKER; ", 5)))
	for given, want := range map[string]string{
		"launching, parsing custom UserData, parsing content, export A=MARKER, unexpected EOF": "launching, parsing custom UserData <redacted>",
		`invalid UserData toml: expected "MARKER"`:                                             "invalid UserData toml <redacted>",
		"GET https://bob:MARKER@proxy/x?X-Amz-Signature=MARKER&a=b":                            "GET https://<redacted>proxy/x?X-Amz-Signature=<redacted>&a=b",
		`{"password": "MARKER two"} Authorization: Bearer MARKERMARKER`:                        `{"password": <redacted>} Authorization: Bearer <redacted>`,
		"key AKIAABCDEFGHIJKLMNOP refused":                                                     "key <redacted> refused",
		"body " + encoded[:120] + " sent":                                                      "body <redacted> sent",
	} {
		assert.Equal(t, want, Text(given))
		assert.Equal(t, want, Text(want))
	}
}

func TestTextKeepsWhatDiagnosesNeed(t *testing.T) {
	for _, kept := range []string{
		"api error InvalidUserData.Malformed: User data is limited to 16384 bytes",
		"ec2:CreateLaunchTemplate rejected the rendered user data as exceeding the size limit",
		"api error ExpiredToken: The security token included in the request is expired",
		"azure:///subscriptions/0/resourceGroups/MC_rg/providers/Microsoft.Compute/virtualMachines/aks-default-abcde",
		"incompatible requirements, key=team, failed unmarshaling pricing data",
	} {
		assert.Equal(t, kept, Text(kept))
	}
}
