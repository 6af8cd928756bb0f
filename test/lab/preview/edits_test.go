package preview_test

import "github.com/karpentermcp/karpenter-mcp/test/lab/world"

// edit is a merge patch of a pool with an m6i.large in zone a and a c6a.xlarge in zone b, or of its class.
type edit struct {
	patch   string
	ofClass bool
	// drifts is how many of the two machines are drifted afterwards.
	drifts int
	// poolHas and classHas are merged into the specs before the launch.
	poolHas, classHas string
	// earlier is a patch that is applied after the launch, and before the preview.
	earlier string
	// cloudDecides is set where the cluster does not show what a selector matches.
	cloudDecides bool
}

const (
	basePool = `
limits: {cpu: 100}
template:
  metadata: {labels: {tier: web}, annotations: {owner: shop}}
  spec:
    expireAfter: 24h
    taints: [{key: a, value: x, effect: NoSchedule}, {key: b, effect: NoExecute}]`
	baseClass = `
userData: canary-first
tags: {team: shop}
kubelet: {evictionSoft: {memory.available: 5%}, evictionSoftGracePeriod: {memory.available: 1m}}
blockDeviceMappings:
- {deviceName: /dev/xvda, ebs: {volumeSize: 1Ti, volumeType: gp3}}
- {deviceName: /dev/xvdb, ebs: {volumeSize: 20Gi, volumeType: gp3}}`

	subnetA, subnetB, subnetC = "subnet-0aaaaaaaaaaaaaaaa", "subnet-0bbbbbbbbbbbbbbbb", "subnet-0cccccccccccccccc"
	nodesGroup, extraGroup    = "sg-01111111111111111", "sg-02222222222222222"
	oldImage, newImage        = "ami-0aaaaaaaaaaaaaaaa", "ami-0bbbbbbbbbbbbbbbb"
	discovery                 = "{tags: {karpenter.sh/discovery: lab}}"
	ownImage                  = "{amiFamily: AL2023, amiSelectorTerms: [{id: " + oldImage + "}]}"
)

func stock(w *world.World) {
	w.Faults[world.EveryPool] = world.Fault{Kubelet: world.NeverJoins}
	w.Subnets[0].Tags["tier"] = "private"
	w.SecurityGroups = append(w.SecurityGroups, world.SecurityGroup{ID: extraGroup, Name: "extra", Tags: world.Tags{"use": "extra"}})
	w.Images = []world.Image{
		{ID: oldImage, Name: "own-1", Arch: "x86_64", Created: "2026-01-01T00:00:00Z"},
		{ID: newImage, Name: "own-2", Arch: "x86_64", Created: "2026-02-01T00:00:00Z", Tags: world.Tags{"channel": "next"}},
	}
}

func spec(fields string) string         { return "spec: {" + fields + "}" }
func templateMeta(fields string) string { return spec("template: {metadata: {" + fields + "}}") }
func template(fields string) string     { return spec("template: {spec: {" + fields + "}}") }
func requires(items string) string      { return template("requirements: [" + items + "]") }

func disks(first, second string) string {
	return spec("blockDeviceMappings: [{deviceName: /dev/" + first + ", volumeType: gp3}}, {deviceName: /dev/" + second + ", volumeType: gp3}}]")
}

var edits = []edit{
	// The template is hashed.
	{patch: templateMeta("labels: {added: x}"), drifts: 2},
	{patch: templateMeta("labels: {tier: api}"), drifts: 2},
	{patch: templateMeta("labels: {tier: null}"), drifts: 2},
	{patch: templateMeta("labels: {blank: ''}"), drifts: 2},
	{patch: templateMeta("annotations: {owner: bank}"), drifts: 2},
	{patch: templateMeta("annotations: null"), drifts: 2},
	{patch: template("taints: [{key: a, value: z, effect: NoSchedule}, {key: b, effect: NoExecute}]"), drifts: 2},
	{patch: template("taints: null"), drifts: 2},
	{patch: template("startupTaints: [{key: cni, effect: NoSchedule}]"), drifts: 2},
	{patch: template("startupTaints: []"), drifts: 2},
	{patch: template("expireAfter: 48h"), drifts: 2},
	{patch: template("expireAfter: Never"), drifts: 2},
	{patch: template("expireAfter: null"), drifts: 2},
	{patch: template("terminationGracePeriod: 1h"), drifts: 2},
	{patch: template("nodeClassRef: {name: other}"), drifts: 2},

	// The same template, written another way.
	{patch: template("expireAfter: 1440m")},
	{patch: template("expireAfter: null"), poolHas: "template: {spec: {expireAfter: 720h}}"},
	{patch: template("terminationGracePeriod: 60m"), poolHas: "template: {spec: {terminationGracePeriod: 1h}}"},
	{patch: template("taints: [{key: b, effect: NoExecute}, {key: a, value: x, effect: NoSchedule}]")},
	{patch: templateMeta("labels: {tier: web}")},

	// What lies outside the template.
	{patch: spec("weight: 50")},
	{patch: spec("limits: {cpu: 200, memory: 1Ti}")},
	{patch: spec("disruption: {consolidateAfter: 1h, budgets: [{nodes: '0'}]}")},
	{patch: "metadata: {labels: {added: x}, annotations: {note: z}}"},

	// Requirements are compared with each machine's labels.
	{patch: requires("")},
	{patch: requires("{key: karpenter.k8s.aws/instance-category, operator: In, values: [r, m, c], minValues: 2}")},
	{patch: requires("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}"), drifts: 1},
	{patch: requires("{key: karpenter.k8s.aws/instance-family, operator: NotIn, values: [m6i]}"), drifts: 1},
	{patch: requires("{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['2']}"), drifts: 1},
	{patch: requires("{key: karpenter.k8s.aws/instance-cpu, operator: Gte, values: ['2']}")},
	{patch: requires("{key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ['4']}"), drifts: 1},
	{patch: requires("{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b, us-east-1c]}"), drifts: 1},
	{patch: requires("{key: failure-domain.beta.kubernetes.io/zone, operator: In, values: [us-east-1a]}"), drifts: 1},
	{patch: requires("{key: karpenter.sh/capacity-type, operator: In, values: [spot]}"), drifts: 2},
	{patch: requires("{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}")},
	{patch: requires("{key: karpenter.k8s.aws/instance-gpu-name, operator: DoesNotExist}")},
	{patch: requires("{key: example.com/rack, operator: Exists}"), drifts: 2},
	{patch: requires("{key: example.com/rack, operator: NotIn, values: [x]}")},
	{patch: requires("{key: tier, operator: In, values: [web]}")},

	// Machines that have drifted already.
	{earlier: template("expireAfter: 48h"), patch: template("expireAfter: 24h")},
	{earlier: templateMeta("labels: {added: x}"), patch: templateMeta("labels: {added: null}")},
	{earlier: template("expireAfter: 48h"), patch: template("expireAfter: 72h"), drifts: 2},
	{earlier: requires("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}"), patch: templateMeta("labels: {added: x}"), drifts: 2},
	{earlier: requires("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}"), patch: requires("{key: karpenter.k8s.aws/instance-category, operator: In, values: [c]}"), drifts: 1},

	// The class is hashed.
	{ofClass: true, patch: spec("userData: canary-second"), drifts: 2},
	{ofClass: true, patch: spec("tags: {cost: x}"), drifts: 2},
	{ofClass: true, patch: spec("metadataOptions: {httpPutResponseHopLimit: 2}"), drifts: 2},
	{ofClass: true, patch: spec("kubelet: {maxPods: 20}"), drifts: 2},
	{ofClass: true, patch: spec("detailedMonitoring: true"), drifts: 2},
	{ofClass: true, patch: spec("detailedMonitoring: false"), drifts: 2},
	{ofClass: true, patch: disks("xvda, ebs: {volumeSize: 1Ti", "xvdb, ebs: {volumeSize: 30Gi"), drifts: 2},
	{ofClass: true, patch: disks("xvdb, ebs: {volumeSize: 20Gi", "xvda, ebs: {volumeSize: 1024Gi")},
	{ofClass: true, patch: spec("userData: canary-first, metadataOptions: null")},
	{ofClass: true, patch: spec("kubelet: {evictionSoftGracePeriod: {memory.available: 60s}}")},
	{ofClass: true, patch: spec("amiFamily: AL2023")},
	{ofClass: true, patch: spec("amiFamily: Custom"), drifts: 2},
	{ofClass: true, patch: spec("ipPrefixCount: 1")},

	// Its selectors are compared with each machine.
	{ofClass: true, patch: spec("amiSelectorTerms: [{alias: al2023@v20261201}]"), drifts: 2},
	{ofClass: true, patch: spec("amiSelectorTerms: [{alias: al2023@v20261101}]"), classHas: "amiSelectorTerms: [{alias: al2023@latest}]"},
	{ofClass: true, patch: spec("amiSelectorTerms: [{id: " + newImage + "}]"), classHas: ownImage, drifts: 2},
	{ofClass: true, patch: spec("subnetSelectorTerms: [{id: " + subnetB + "}, {id: " + subnetC + "}]"), drifts: 1},
	{ofClass: true, patch: spec("subnetSelectorTerms: [{id: " + subnetA + "}, {id: " + subnetB + "}]")},
	{ofClass: true, patch: spec("subnetSelectorTerms: [{tags: {tier: public}}, " + discovery + "]")},
	{ofClass: true, patch: spec("securityGroupSelectorTerms: [{id: " + nodesGroup + "}]")},
	{ofClass: true, patch: spec("securityGroupSelectorTerms: [" + discovery + ", {id: " + extraGroup + "}]"), drifts: 2},
	{ofClass: true, patch: spec("capacityReservationSelectorTerms: [{tags: {use: none}}]")},
	{ofClass: true, patch: spec("subnetSelectorTerms: [{tags: {tier: private}}]"), drifts: 1, cloudDecides: true},
	{ofClass: true, patch: spec("securityGroupSelectorTerms: [{tags: {use: extra}}]"), drifts: 2, cloudDecides: true},
	{ofClass: true, patch: spec("amiSelectorTerms: [{tags: {channel: next}}]"), classHas: ownImage, drifts: 2, cloudDecides: true},
}
