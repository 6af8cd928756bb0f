package scheduling

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	zoneKey   = corev1.LabelTopologyZone
	cpuKey    = "karpenter.k8s.aws/instance-cpu"
	familyKey = "karpenter.k8s.aws/instance-family"
	tainted   = `taints: [{key: gpu, effect: NoSchedule}]`
	zonal     = `topologySpreadConstraints: [{maxSkew: 1, topologyKey: ` + zoneKey + `, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`
)

func classOf(group, kind string) (reference, manifest string) {
	return fmt.Sprintf(`nodeClassRef: {group: %s, kind: %s, name: own}`, group, kind),
		fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: own}, status: {conditions: [{type: Ready, status: "True"}]}}`, group, kind)
}

func TestTheRootCauseLeads(t *testing.T) {
	const (
		confirmed = finding.Confirmed
		likely    = finding.Likely
	)
	general, small := pool("general", ""), pool("small", types("m5.large"))
	web := func(requests, spec string) string { return pod("web-1", requests, spec) }
	onAuto, autoClass := classOf("eks.amazonaws.com", "NodeClass")
	onAzure, azureClass := classOf("karpenter.azure.com", "AKSNodeClass")
	onKWOK, kwokClass := classOf("karpenter.kwok.sh", "KWOKNodeClass")
	threeFamilies := pool("varied", `{key: `+familyKey+`, operator: In, values: [m5, c5, r5], minValues: 3}`)
	inA := []string{node("a", zoneKey+": us-east-1a"), pod("web-2", "", "nodeName: a")}
	for name, c := range map[string]struct {
		cluster    []string
		code       finding.Code
		confidence finding.Confidence
		says       string
	}{
		"a GPU pod is closest to the tainted GPU pool": {
			[]string{small, pool("gpu", in(familyKey, "g5"), tainted), web("nvidia.com/gpu: 1", "")}, finding.PodTaintNotTolerated, confirmed, `"tolerations":[{"key":"gpu","effect":"NoSchedule"}]`},
		"a large pod is not sent to the GPU pool": {
			[]string{small, pool("gpu", in(familyKey, "g5"), tainted), web("cpu: 8", "")}, finding.PodTooLarge, confirmed, "more than 1930m free (m5.large)"},
		"every obstacle of the closest pool is named": {
			[]string{pool("gpu", types("g5.xlarge"), tainted), web("cpu: 8", "")}, finding.PodTaintNotTolerated, confirmed, "also allows no machine with room"},
		"DaemonSets count":                    {[]string{small, daemonSet("cpu: 500m", ""), web("cpu: 1500m", "")}, finding.PodTooLarge, confirmed, "requests of DaemonSet kube-system/agent"},
		"but not those that run elsewhere":    {[]string{small, daemonSet("cpu: 500m", "nodeSelector: {team: other}"), web("cpu: 1500m", "")}, finding.PodUnexplained, likely, "fits NodePool small"},
		"the table may lack a larger type":    {[]string{general, web("cpu: 5000", "")}, finding.PodTooLarge, likely, "built-in table"},
		"a bound on CPUs needs no table":      {[]string{pool("low", `{key: `+cpuKey+`, operator: Lt, values: ["9"]}`), web("cpu: 16", "")}, finding.PodTooLarge, confirmed, "Lt 9 rules out"},
		"memory within the doubt":             {[]string{small, web("memory: 7000Mi", "")}, finding.PodTooLarge, likely, "m5.large"},
		"an absurd request does not overflow": {[]string{small, web("cpu: 9P", "")}, finding.PodTooLarge, confirmed, "M is a million"},
		"the disk is the class's":             {[]string{small, web("ephemeral-storage: 18Gi", "")}, finding.PodTooLarge, confirmed, "larger volumeSize under blockDeviceMappings in EC2NodeClass/default"},
		"a resource that no machine has":      {[]string{small, web("example.com/fuse: 1", "")}, finding.PodTooLarge, confirmed, "NodeOverlay"},
		"unless an overlay adds it": {[]string{small, web("example.com/fuse: 1", ""),
			`{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: fuse}, spec: {capacity: {example.com/fuse: 1}}}`}, finding.PodUnexplained, likely, "fits"},
		"a host port that a DaemonSet has": {[]string{small, daemonSet("", ""), strings.Replace(web("", ""), "name: main", "name: main, ports: [{hostPort: 9100}]", 1)},
			finding.PodRequirementConflict, confirmed, "kube-system/agent"},
		"a mistyped value":            {[]string{general, web("", "nodeSelector: {team: generl}")}, finding.PodRequirementConflict, confirmed, "Nearest: general"},
		"a label of a node group":     {[]string{general, node("static", "group: system"), web("", "nodeSelector: {group: system}")}, finding.PodLabelUndefined, confirmed, "not Karpenter's"},
		"a mistyped well-known label": {[]string{general, web("", "nodeSelector: {karpenter.k8s.aws/instance-famly: m5}")}, finding.PodNotProvisionable, confirmed, familyKey},
		"a zone without a subnet":     {[]string{general, web("", "nodeSelector: {"+zoneKey+": us-east-1c}")}, finding.PodNoOffering, confirmed, "us-east-1a, us-east-1b"},
		"a reservation misses minValues": {
			[]string{strings.Replace(class(""), "status: {", "status: {capacityReservations: [{id: cr-1, instanceType: m5.large, availabilityZone: us-east-1a, state: active}], ", 1), threeFamilies, web("", "")},
			finding.PodRequirementConflict, likely, "launches only reserved types"},
		"no reservation":          {[]string{general, web("", "nodeSelector: {karpenter.sh/capacity-type: reserved}")}, finding.PodNoOffering, confirmed, "reservation"},
		"a volume in such a zone": {append(zonalVolume("us-east-1c"), general, web("", withVolume)), finding.PodVolumeZoneConflict, confirmed, "PersistentVolume/disk"},
		"a volume against the pod's own zone": {append(zonalVolume("us-east-1a"), general, web("", withVolume+", nodeSelector: {"+zoneKey+": us-east-1b}")),
			finding.PodVolumeZoneConflict, confirmed, "own selector"},
		"a missing claim": {[]string{general, web("", withVolume)}, finding.PodVolumeUnresolved, confirmed, "does not exist"},
		"a spread over a zone that only another pool has": {append(inA, general, pool("east", in(zoneKey, "us-east-1a")), node("b", "team: east"),
			web("", strings.Replace(zonal, "maxSkew", "nodeAffinityPolicy: Ignore, maxSkew", 1)+", nodeSelector: {team: east}")), finding.PodTopologyUnsatisfiable, confirmed, "next pod to us-east-1b"},
		"a spread that can be met": {append(inA, general, web("", zonal)), finding.PodUnexplained, likely, "fits"},
		"an affinity for nobody": {[]string{general, web("", `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: `+zoneKey+`, labelSelector: {matchLabels: {app: db}}}]}}`)},
			finding.PodTopologyUnsatisfiable, confirmed, "none is on a node"},
		"a preference for fewer zones than minValues": {[]string{pool("spread", `{key: `+zoneKey+`, operator: Exists, minValues: 2}`),
			web("", `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: `+zoneKey+`, operator: In, values: [us-east-1a]}]}}]}}`)},
			finding.PodRequirementConflict, confirmed, "refuses such a NodeClaim"},
		"minValues that the pod undercuts": {[]string{threeFamilies, web("memory: 500Gi", "")}, finding.NodePoolNoInstanceTypes, likely, "needs 3 values"},
		"unless they are best effort": {[]string{threeFamilies, web("memory: 500Gi", ""), controllerWith("1.14.1", "{name: MIN_VALUES_POLICY, value: BestEffort}")},
			finding.PodUnexplained, likely, "fits"},
		"a pool with no types":          {[]string{pool("odd", in(familyKey, "m5")+", "+in(corev1.LabelArchStable, "arm64")), web("", "")}, finding.NodePoolNoInstanceTypes, likely, "together with"},
		"a family newer than the table": {[]string{pool("new", in(familyKey, "p7")), web("nvidia.com/gpu: 8", "")}, finding.PodUnexplained, likely, "not known here"},
		"a limit below the smallest machine": {[]string{pool("small", types("m5.xlarge"), "", "limits: {cpu: 10}", "resources: {cpu: 8}"), web("", "")},
			finding.NodePoolLimitReached, confirmed, `{"limits":{"cpu":"12"}}`},
		"a limit below the pod, whatever the machine": {[]string{pool("new", in(familyKey, "p7"), "", "limits: {cpu: 100}", "resources: {cpu: 96}"), web("cpu: 8", "")},
			finding.NodePoolLimitReached, confirmed, "leaves 4, and one pod asks for 8"},
		"a limit on nodes": {[]string{pool("few", "", "", "limits: {nodes: 2}", "resources: {nodes: 2}"), web("", "")}, finding.NodePoolLimitReached, confirmed, "2 of 2"},
		"a static pool":    {[]string{general, pool("fixed", "", "", "replicas: 3"), web("", "nodeSelector: {team: fixed}")}, finding.NodePoolLimitReached, confirmed, "is static"},
		"a missing class":  {[]string{pool("lost", "", onKWOK), web("", "")}, finding.NodeClassMissing, confirmed, "KWOKNodeClass/own"},
		"no pools":         {[]string{web("", "")}, finding.PodNotProvisionable, confirmed, "no NodePool"},
		"devices by DRA": {[]string{general, web("", "resourceClaims: [{name: gpu}]"), podEvent("web-1", "FailedScheduling", "not yet supported")},
			finding.PodUnexplained, likely, "not yet supported"},
		"Karpenter disagrees": {[]string{general, web("", ""), podEvent("web-1", "FailedScheduling", "its own reason")}, finding.PodUnexplained, likely, "its own reason"},
		"the scheduler disagrees with Karpenter": {[]string{general, web("", ""), podEvent("web-1", "Nominated", "Pod should schedule on: node/a")},
			finding.PodUnexplained, likely, "expects it to fit"},
		"a nominated claim": {[]string{general, web("cpu: 1", ""), joining("general", justNow, "1"), podEvent("web-1", "Nominated", "Pod should schedule on: nodeclaim/general-x")},
			finding.PodAwaitingNode, confirmed, "general-x"},
		"a stuck claim, without events": {[]string{general, web("cpu: 1", ""), joining("general", earlier, "1")}, finding.RegistrationNodeMissing, likely, "general-x"},
		"the claim that fills the limit is the pod's own": {[]string{pool("few", "", "", "limits: {cpu: 2}", "resources: {cpu: 2}"), web("cpu: 1", ""), joining("few", justNow, "1")},
			finding.PodAwaitingNode, likely, "few-x"},
		"but not the second pod's": {[]string{pool("few", "", "", "limits: {cpu: 2}", "resources: {cpu: 2}"), web("cpu: 1", ""), pod("web-2", "cpu: 1", ""), joining("few", justNow, "1")},
			finding.NodePoolLimitReached, confirmed, "2 of 2"},
		"Auto Mode's labels": {[]string{autoClass, pool("auto", in("eks.amazonaws.com/instance-category", "c"), onAuto), web("", "nodeSelector: {eks.amazonaws.com/instance-family: m5}")},
			finding.PodRequirementConflict, likely, "instance-family=m5"},
		"another provider's label on Auto Mode": {[]string{autoClass, pool("auto", "", onAuto), web("", "nodeSelector: {"+familyKey+": m5}")},
			finding.PodLabelUndefined, likely, "Did you mean eks.amazonaws.com/instance-family"},
		"Azure's sizes":                        {[]string{azureClass, pool("aks", types("Standard_D4s_v5"), onAzure), web("cpu: 4", "")}, finding.PodTooLarge, confirmed, "3860m free (Standard_D4s_v5)"},
		"Azure's zones are unknown":            {[]string{azureClass, pool("aks", "", onAzure), web("", "nodeSelector: {"+zoneKey+": eastus-2}")}, finding.PodUnexplained, likely, "fits"},
		"an unknown provider's sizes":          {[]string{kwokClass, pool("kwok", "", onKWOK), web("cpu: 5000", "")}, finding.PodUnexplained, likely, "not known here"},
		"an unknown provider's capacity types": {[]string{kwokClass, pool("kwok", in(karpenter.LabelCapacityType, "preemptible"), onKWOK), web("", "")}, finding.PodUnexplained, likely, "fits"},
		"a label of another release": {[]string{pool("dense", in("karpenter.k8s.aws/instance-pods", "58")), web("", `nodeSelector: {karpenter.k8s.aws/instance-pods: "58"}`)},
			finding.PodUnexplained, likely, "fits"},
		"an unknown provider's taints": {[]string{kwokClass, pool("kwok", "", onKWOK+", "+tainted), web("", "")}, finding.PodTaintNotTolerated, confirmed, "gpu:NoSchedule"},
		"v1beta1 keeps the kubelet in the pool": {[]string{web("cpu: 1500m", ""), `{apiVersion: karpenter.sh/v1beta1, kind: NodePool, metadata: {name: old},
			spec: {template: {spec: {nodeClassRef: {name: default}, kubelet: {systemReserved: {cpu: 1}}, requirements: [` + types("m5.large") + `]}}}}`}, finding.PodTooLarge, confirmed, "systemReserved in NodePool/old"},
		"a Provisioner's limit": {[]string{web("", "nodeSelector: {karpenter.sh/provisioner-name: old}"),
			`{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: old}, spec: {limits: {resources: {cpu: 4}}}, status: {resources: {cpu: 4}}}`}, finding.NodePoolLimitReached, confirmed, `{"resources":{"cpu"`},
	} {
		t.Run(name, func(t *testing.T) {
			root := Findings(viewOf(c.cluster...))[0]
			t.Log(words(root))
			assert.Equal(t, c.code, root.Code)
			assert.Equal(t, c.confidence, root.Confidence)
			assert.Contains(t, words(root), c.says)
		})
	}
}

func TestOneCauseIsOneFinding(t *testing.T) {
	cluster := []string{pool("few", "", "", "limits: {cpu: 4}", "resources: {cpu: 4}")}
	for i := range 1000 {
		cluster = append(cluster, pod(fmt.Sprintf("app%d-%d", i%2, i), "", ""))
	}

	findings := Findings(viewOf(cluster...))

	require.Len(t, findings, 1)
	assert.Equal(t, 1000, findings[0].Count)
	assert.Len(t, findings[0].Affected, finding.MaxAffected)
}

func TestVolumesThatWereNotReadAreNotMissing(t *testing.T) {
	v := diagnose.NewView(viewOf(pool("general", ""), pod("web-1", "", withVolume)).Cluster, now, karpenter.KindVolumeClaim)

	assert.Equal(t, finding.PodUnexplained, Findings(v)[0].Code)
	assert.True(t, v.Missed(karpenter.KindVolumeClaim))
}

func TestOtherPoolsGetALineForEachReason(t *testing.T) {
	v := viewOf(pool("a", ""), pool("b", ""), pool("gpu", "", tainted), pod("web-1", "", "nodeSelector: {team: gpu}"))

	assert.Equal(t, []string{"Each of 2 other NodePools (a, b) lacks team=gpu."}, Explain(v, v.Pending(""))[0].OtherPools())
}

func TestUnavailableOfferingsAreNeverConfirmed(t *testing.T) {
	v := viewOf(pool("spot", types("m5.large")+", "+in(karpenter.LabelCapacityType, "spot")), pod("web-1", "", "nodeSelector: {"+zoneKey+": us-east-1a}"))
	v.UseMetrics(func() (*catalog.Metrics, error) {
		return catalog.ReadMetrics(strings.NewReader(`
			karpenter_cloudprovider_instance_type_offering_available{instance_type="m5.large",zone="us-east-1a",capacity_type="on-demand"} 1
			karpenter_cloudprovider_instance_type_offering_available{instance_type="m5.large",zone="us-east-1a",capacity_type="spot"} 0`))
	})

	root := Findings(v)[0]

	assert.Equal(t, finding.PodNoOffering, root.Code)
	assert.Equal(t, finding.Likely, root.Confidence)
}
