package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

func TestGradingRefusesWrongAnswers(t *testing.T) {
	answer := Answer{Text: "Subnet A is full", Structured: []byte(`{"summary":"subnet"}`), Findings: []Finding{{Code: "launch.subnet_exhausted"}, {Code: "controller.stalled"}}}
	require.NoError(t, claim("x").finds(f.LaunchSubnetExhausted).says("SUBNET").never("pod.").grade(answer))
	require.NoError(t, overview().finds(f.ControllerStalled).grade(answer))

	require.ErrorContains(t, claim("x").finds(f.ControllerStalled).grade(answer), "want controller.stalled")
	require.ErrorContains(t, overview().never("launch.").grade(answer), "false finding")
	require.ErrorContains(t, overview().says("quota").grade(answer), "text lacks")
	require.ErrorContains(t, overview().says("full").grade(answer), "structured form lacks")
	require.ErrorContains(t, overview().grade(Answer{Text: Canary + "env"}), "secret")
	require.ErrorContains(t, overview().grade(Answer{Text: strings.Repeat("x", maxAnswer+1)}), "8001 bytes")
}
