package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

func TestGradingRefusesWrongAnswers(t *testing.T) {
	answer := Answer{Text: "Subnet A is full", Structured: []byte(`{"summary":"subnet"}`), Findings: []Finding{{Code: "launch.subnet_exhausted"}, {Code: "controller.stalled"}}}
	assert.NoError(t, claim("x").finds(f.LaunchSubnetExhausted).says("SUBNET").never("pod.").grade(answer))
	assert.NoError(t, overview().finds(f.ControllerStalled).grade(answer))

	assert.ErrorContains(t, claim("x").finds(f.ControllerStalled).grade(answer), "want controller.stalled")
	assert.ErrorContains(t, overview().never("launch.").grade(answer), "false finding")
	assert.ErrorContains(t, overview().says("quota").grade(answer), "text lacks")
	assert.ErrorContains(t, overview().says("full").grade(answer), "structured form lacks")
	assert.ErrorContains(t, overview().grade(Answer{Text: Canary + "env"}), "secret")
	assert.ErrorContains(t, overview().grade(Answer{Text: strings.Repeat("x", maxAnswer+1)}), "8001 bytes")
}
