package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every value that must not leave the process starts with "canary-".
const planted = `
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: planted
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"userData":"canary-last-applied"}}'
    kapp.k14s.io/original: '{"spec":{"userData":"canary-kapp"}}'
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  userData: canary-user-data
---
apiVersion: v1
kind: Pod
metadata:
  name: planted
  namespace: apps
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"env":"canary-last-applied"}'
    agent.example.com/check: '{"password":"canary-agent"}'
spec:
  nodeSelector: {team: nobody}
  initContainers: [{name: init, image: init, args: [canary-init]}]
  containers:
  - name: main
    image: main
    command: [canary-command]
    args: [canary-args]
    env: [{name: FEATURE_GATES, value: canary-env}]
    livenessProbe: {exec: {command: [canary-probe]}}
    readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: canary-header}]}}
    lifecycle: {preStop: {exec: {command: [canary-hook]}}}
status:
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]
  containerStatuses: [{name: main, image: main, imageID: "", ready: false, restartCount: 1, lastState: {terminated: {exitCode: 1, message: canary-output}}}]
`

func TestMarkersAppearInNoAnswerErrorLogOrSnapshot(t *testing.T) {
	t.Parallel()
	box := ready(t, still.Product.Kubeconfig)
	for _, q := range everyQuestion(t, box) {
		assert.NotContains(t, q.ask(t.Context(), box).all(), "canary-", q)
	}
	for _, args := range [][]string{{"snapshot"}, {"snapshot", "--anonymize"}, {"doctor"}, {"call", "cluster_overview"}} {
		said, code := command(t, append(args, "--log-level=debug", "--kubeconfig", still.Product.Kubeconfig)...)
		assert.Zero(t, code, args)
		for line := range strings.Lines(said) {
			assert.NotContains(t, line, "canary-", args)
		}
		assert.NotContains(t, said, still.Product.Token)
	}
}

func TestWatchedEditOfUserDataStaysHidden(t *testing.T) {
	t.Parallel()
	class, _, _ := strings.Cut(planted, "---")
	require.NoError(t, shaken.ApplyYAML(t.Context(), class))
	box := ready(t, shaken.Product.Kubeconfig)
	eventually(t, func(ctx context.Context) error {
		class = strings.Replace(class, "canary-user-data", "canary-user-data-edited", 1)
		if err := shaken.ApplyYAML(ctx, class); err != nil {
			return fmt.Errorf("editing: %w", err)
		}
		history := question{"show_history", map[string]any{"name": "planted"}}.ask(ctx, box).all()
		require.NotContains(t, history, "canary-")
		return contains(history, "userData")
	})
}
