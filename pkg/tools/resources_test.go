package tools

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPromptsResourcesAndCompletion(t *testing.T) {
	s := recordedCluster(t, "healthy").Server()
	for _, c := range [][3]string{
		{"resources/read", `{"uri":"karpenter://nodepools/graviton"}`, "kind: NodePool"},
		{"resources/read", `{"uri":"karpenter://nodeclasses/default?kind=EC2NodeClass"}`, "securityGroups:"},
		{"resources/read", `{"uri":"karpenter://nodepools/gravitn"}`, "Nearest: graviton"},
		{"resources/read", `{"uri":"karpenter://fleet?context=arn%3Aaws%2Fprod"}`, "no context `arn:aws/prod`"},
		{"resources/read", `{"uri":"karpenter://findings"}`, "history.drift_loop"},
		{"prompts/get", `{"name":"cut_cost","arguments":{"nodepool":"general"}}`, "Pass nodepool=general"},
		{"prompts/get", `{"name":"review_change","arguments":{"change":"a: 1\n` + "```" + `"}}`, "````"},
		{"prompts/get", `{"name":"triage","arguments":{"pool":"x"}}`, "-32602"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"triage"},"argument":{"name":"nodepool","value":"Gr"}}`, `"values":["graviton"]`},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"` + classURI + `"},"argument":{"name":"name","value":""}}`, `"values":["default"]`},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"triage"},"argument":{"name":"symptom","value":"x"}}`, `"values":[]`},
	} {
		response, err := json.Marshal(s.HandleMessage(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"`+c[0]+`","params":`+c[1]+`}`)))
		require.NoError(t, err)
		assert.Contains(t, string(response), c[2], c[1])
	}
}
