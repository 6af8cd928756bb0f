package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Pools whose machines are alike are sized once for a pod. Each of these differs from the first in one way that counts.
func TestPoolsThatHoldLessAreSizedApart(t *testing.T) {
	small := only("m5.large")
	for name, test := range map[string]struct {
		other objects
		want  string
	}{
		"only in a label":   {pool("second", small, spec("template: {"+labelled("team: db")+"}")), "new second large: web-1"},
		"in its types":      {pool("second", only("m5.xlarge")), "new second xlarge: web-1"},
		"in its DaemonSets": {given(pool("second", small, spec("template: {"+labelled("team: db")+"}")), daemonSet("agent", "1", "nodeSelector: {team: db}")), "pending: web-1"},
		"in its class": {given(pool("second", small, template("nodeClassRef: {name: tight}")),
			class("metadata: {name: tight}", spec("kubelet: {systemReserved: {cpu: '1'}}"))), "pending: web-1"},
		"in its minValues": {pool("second", allows("{key: "+typeKeyName+", operator: In, values: [m5.large, t3.nano], minValues: 2}")), "pending: web-1"},
	} {
		t.Run(name, func(t *testing.T) {
			c := given(pool("first", small, weighing(10), limited("cpu: 0")), test.other, pod("web-1", "1500m")).cluster()
			assert.Equal(t, test.want, spellPlan(c.solvePending()))
		})
	}
}
