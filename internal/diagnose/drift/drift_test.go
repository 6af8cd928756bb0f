package drift

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

var driftedAt = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

const classRef = `{group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}`

func parse(t *testing.T, format string, arguments ...any) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, format, arguments...), &object.Object))
	return object
}

// class has fields of its spec replaced by those of an edit.
func class(t *testing.T, hash, edit string) *unstructured.Unstructured {
	t.Helper()
	object := parse(t, `{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass,
metadata: {name: c, generation: 2, annotations: {karpenter.k8s.aws/ec2nodeclass-hash: %q, karpenter.k8s.aws/ec2nodeclass-hash-version: v5}},
spec: {amiFamily: AL2023, amiSelectorTerms: [{alias: al2023@v20260101}], subnetSelectorTerms: [{tags: {a: b}}], securityGroupSelectorTerms: [{tags: {a: b}}],
  capacityReservationSelectorTerms: [{id: cr-1}], userData: secret},
status: {amis: [{id: ami-1, name: amazon-eks-node-al2023-x86_64-standard-1.34-v20260101, requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]},
    {id: ami-gpu, requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}, {key: karpenter.k8s.aws/instance-gpu-count, operator: Exists}]},
    {id: ami-arm, requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}],
  subnets: [{id: s-1, zone: a}, {id: s-2, zone: b}], securityGroups: [{id: sg-1}]}}`, hash)
	for name, value := range parse(t, "%s", edit).Object {
		require.NoError(t, unstructured.SetNestedField(object.Object, value, "spec", name))
	}
	redact.Manifest(object.Object)
	return object
}

func fill(t *testing.T, store *state.Store, hash, drifted, reason string) {
	t.Helper()
	store.Put(class(t, hash, "{}"))
	store.Put(parse(t, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {nodeClassRef: %s}}}}`, classRef))
	store.Put(parse(t, `{apiVersion: karpenter.sh/v1, kind: NodeClaim, spec: {nodeClassRef: %s},
metadata: {name: "n", creationTimestamp: "2026-03-01T00:00:00Z", labels: {karpenter.sh/nodepool: p, topology.kubernetes.io/zone: a, karpenter.k8s.aws/capacity-reservation-id: cr-1},
  annotations: {karpenter.k8s.aws/ec2nodeclass-hash: %q, karpenter.k8s.aws/ec2nodeclass-hash-version: v5}},
status: {imageID: ami-1, conditions: [{type: Launched, status: "True"}, {type: Drifted, status: %q, reason: %s, lastTransitionTime: "2026-03-04T12:00:00Z"}]}}`, classRef, hash, drifted, reason))
}

func TestForecastOfClassEdits(t *testing.T) {
	type outcome map[finding.Code]Certainty
	for edit, want := range map[string]outcome{
		`{ipPrefixCount: 1, userData: "<redacted>"}`: {},
		`userData: other`:                                          {finding.DriftNodeClass: Certain},
		`amiSelectorTerms: [{id: ami-1}]`:                          {},
		`amiSelectorTerms: [{id: ami-1}, {id: ami-arm}]`:           {},
		`amiSelectorTerms: [{id: ami-1}, {id: ami-gpu}]`:           {finding.DriftImage: Possible},
		`amiSelectorTerms: [{id: ami-2}]`:                          {finding.DriftImage: Certain},
		`amiSelectorTerms: [{alias: al2023@v20260202}]`:            {finding.DriftImage: Probable},
		`amiSelectorTerms: [{alias: al2023@latest}]`:               {finding.DriftImage: Possible},
		`subnetSelectorTerms: [{id: s-1}]`:                         {},
		`subnetSelectorTerms: [{id: s-2}]`:                         {finding.DriftSubnet: Certain},
		`subnetSelectorTerms: [{tags: {a: c}}, {tags: {a: b}}]`:    {},
		`subnetSelectorTerms: [{tags: {a: c}}]`:                    {finding.DriftSubnet: Possible},
		`securityGroupSelectorTerms: [{id: sg-1}]`:                 {},
		`securityGroupSelectorTerms: [{tags: {a: b}}, {id: sg-2}]`: {finding.DriftSecurityGroup: Certain},
		`securityGroupSelectorTerms: [{name: nodes}]`:              {finding.DriftSecurityGroup: Possible},
		`capacityReservationSelectorTerms: []`:                     {finding.DriftReservation: Certain},
	} {
		store := state.NewStore(nil)
		fill(t, store, "1", "False", "NodeClassDrift")
		before, fork := diagnose.NewView(store.Current(), driftedAt), store.Current().Fork()
		fork.Put(class(t, "", edit))
		after, got := before.With(fork.Current()), outcome{}
		for _, cause := range NewForecast(before, after, after.Pool("p")).Causes(after.Claim("n")) {
			got[cause.Code] = cause.Certainty
		}
		require.Equal(t, want, got, edit)
	}
}

func TestWatchedEditIsConfirmed(t *testing.T) {
	for at, want := range map[time.Time]finding.Confidence{driftedAt: finding.Confirmed, driftedAt.Add(time.Hour): finding.Likely} {
		recorder := history.NewRecorder(func() time.Time { return at })
		store := state.NewStore(recorder.Observe)
		fill(t, store, "1", "True", "NodeClassDrift")
		store.EndList(schema.GroupKind{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass"})
		store.Put(class(t, "2", `{role: admin, userData: other}`))
		view := diagnose.NewView(store.Current(), at)
		view.History = recorder.Record()
		findings := Findings(view)
		require.Len(t, findings, 1)
		require.Equal(t, want, findings[0].Confidence, "an edit after the drift cannot be its cause")
		if want == finding.Confirmed {
			require.Equal(t, []string{"(none) → admin", "changed (redacted)"}, []string{findings[0].Evidence[0].Value, findings[0].Evidence[1].Value})
		}
	}
}

func TestDriftIsBlamedOnTheEditJustBeforeIt(t *testing.T) {
	type edit struct {
		ago    time.Duration
		object *unstructured.Unstructured
	}
	selecting := func(tier string) *unstructured.Unstructured {
		return class(t, "1", "securityGroupSelectorTerms: [{tags: {tier: "+tier+"}}]")
	}
	requiring := func(zones, teams string) *unstructured.Unstructured {
		return parse(t, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {nodeClassRef: %s,
  requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [%s]}, {key: team, operator: NotIn, values: [%s]}]}}}}`, classRef, zones, teams)
	}
	for name, test := range map[string]struct {
		reason string
		edits  []edit
		blamed string
	}{
		"a harmless edit came first": {"RequirementsDrifted", []edit{{time.Hour, requiring("a, b", "x")}, {5 * time.Second, requiring("b", "x")}, {time.Second, requiring("b", "z")}}, "11:59:55Z"},
		"a selector just before":     {"SecurityGroupDrift", []edit{{time.Hour, selecting("x")}, {time.Minute, selecting("z")}}, "11:59:00Z"},
		"a selector long before":     {"SecurityGroupDrift", []edit{{time.Hour, selecting("x")}}, ""},
		"a selector after the drift": {"SecurityGroupDrift", []edit{{-2 * time.Minute, selecting("x")}}, ""},
	} {
		now := driftedAt.Add(-2 * time.Hour)
		recorder := history.NewRecorder(func() time.Time { return now })
		store := state.NewStore(recorder.Observe)
		fill(t, store, "1", "True", test.reason)
		store.EndList(schema.ParseGroupKind("EC2NodeClass.karpenter.k8s.aws"))
		store.EndList(schema.ParseGroupKind("NodePool.karpenter.sh"))
		for _, e := range test.edits {
			now = driftedAt.Add(-e.ago)
			store.Put(e.object)
		}
		view := diagnose.NewView(store.Current(), driftedAt.Add(time.Hour))
		view.History = recorder.Record()
		findings := Findings(view)
		require.Len(t, findings, 1, name)
		_, blamed, _ := strings.Cut(strings.TrimSuffix(findings[0].Summary, "."), "The edit was made at ")
		require.Equal(t, test.blamed, blamed, name)
	}
}

func TestFamilyChangeIsProvenByTheHashes(t *testing.T) {
	hash := func(family string) string { return fmt.Sprint(hashOf([]any{"spec", family, "certificate"})) }
	store := state.NewStore(nil)
	fill(t, store, hash("AL2"), "True", "NodeClassDrift")
	store.Put(class(t, hash("AL2023"), "{}"))
	findings := Findings(diagnose.NewView(store.Current(), driftedAt))
	require.Len(t, findings, 1)
	require.Equal(t, finding.Confirmed, findings[0].Confidence)
	require.Equal(t, "AL2 → AL2023", findings[0].Evidence[0].Value)
}
