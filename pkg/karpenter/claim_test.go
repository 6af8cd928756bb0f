package karpenter_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func TestProgressInEachDialect(t *testing.T) {
	const launched, registered = `{type: Launched, status: "True"}, `, `{type: Registered, status: "True"}, `
	for _, test := range []struct {
		version, conditions string
		stage               karpenter.Stage
		failed              bool
	}{
		{"v1", ``, karpenter.StageLaunch, false},
		{"v1", `{type: Launched, status: Unknown, reason: AwaitingReconciliation}, {type: Registered, status: Unknown, reason: NodeNotFound}`, karpenter.StageLaunch, false},
		{"v1", `{type: Launched, status: Unknown, reason: SomethingFromNextYear}`, karpenter.StageLaunch, true},
		{"v1", launched + `{type: Registered, status: Unknown, reason: NodeNotFound}`, karpenter.StageRegistration, false},
		{"v1", launched + `{type: Registered, status: "False", reason: NodeNotFound}`, karpenter.StageRegistration, false}, // converted from v1beta1
		{"v1", launched + `{type: Registered, status: "False", reason: MultipleNodesFound}`, karpenter.StageRegistration, true},
		{"v1", launched + `{type: Registered, status: Unknown, reason: HookError}`, karpenter.StageRegistration, true},
		{"v1", launched + registered + `{type: Initialized, status: "False", reason: Novel}`, karpenter.StageInitialization, true},
		{"v1", launched + registered + `{type: Initialized, status: "True"}`, karpenter.StageDone, false},
		{"v1", `{type: Ready, status: "True"}`, karpenter.StageDone, false},
		{"v1beta1", `{type: Launched, status: "False", reason: LaunchFailed}`, karpenter.StageLaunch, true},
		{"v1beta1", launched + registered + `{type: Initialized, status: "False", reason: Novel}`, karpenter.StageInitialization, false},
		{"v1beta1", launched + `{type: Registered, status: "False", reason: NodeNotFound}, {type: Ready, status: "False"}`, karpenter.StageRegistration, false},
	} {
		claim := karpenter.NewClaim(parse(fmt.Sprintf(`{apiVersion: karpenter.sh/%s, kind: NodeClaim, status: {conditions: [%s]}}`, test.version, test.conditions)))
		assert.Equal(t, test.stage, claim.Progress.Stage, test)
		assert.Equal(t, test.failed, claim.Progress.Failed, test)
		assert.Equal(t, test.failed, claim.Readiness() == karpenter.NotReady, test)
		assert.Equal(t, test.stage == karpenter.StageDone, claim.Readiness() == karpenter.Ready, test)
	}
}

func TestPoolLink(t *testing.T) {
	pool := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: web, uid: new}}`))
	const label = `labels: {karpenter.sh/nodepool: web}`
	for _, test := range []struct {
		metadata string
		source   karpenter.LinkSource
		belongs  bool
	}{
		{`ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: web, uid: new}]`, karpenter.LinkedByOwner, true},
		{`ownerReferences: [{kind: NodePool, name: web}]`, karpenter.LinkedByOwner, true},
		{label + `, ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: web, uid: old}]`, karpenter.LinkedByOwner, false},
		{label + `, ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: other}]`, karpenter.LinkedByOwner, false},
		{label + `, ownerReferences: [{apiVersion: hypershift.openshift.io/v1beta1, kind: NodePool, name: other}]`, karpenter.LinkedByLabel, true},
		{label, karpenter.LinkedByLabel, true},
		{``, karpenter.Standalone, false},
	} {
		claim := karpenter.NewClaim(parse(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {` + test.metadata + `}}`))
		assert.Equal(t, test.source, claim.Pool.Source, test)
		assert.Equal(t, test.belongs, claim.BelongsTo(pool), test)
	}
	machine := karpenter.NewClaim(parse(`{apiVersion: karpenter.sh/v1alpha5, kind: Machine, metadata: {labels: {karpenter.sh/provisioner-name: web}}}`))
	assert.False(t, machine.BelongsTo(pool))
}

func TestProviderIDDecidesTheNode(t *testing.T) {
	claim := karpenter.NewClaim(parse(`{status: {nodeName: ip-1, providerID: "aws:///a/i-1"}}`))
	assert.Equal(t, "i-1", claim.InstanceID())
	assert.True(t, claim.IsNode("renamed", "aws:///a/i-1"))
	assert.True(t, claim.IsNode("ip-1", ""))
	assert.False(t, claim.IsNode("ip-1", "aws:///a/i-2"))
	assert.False(t, karpenter.NewClaim(parse(`{}`)).IsNode("", ""))
}
