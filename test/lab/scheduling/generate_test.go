package scheduling

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

// pair is a pod with the pools that are its alone: they carry team=name, which it selects.
type pair struct {
	name  string
	pools []*karpv1.NodePool
	pod   *corev1.Pod
	// beside are its volumes, and the pods that its topology rules count.
	beside []runtime.Object
	// cpus is the size that the pools are often capped at and that the pod's requests are often close to.
	cpus int
}

const (
	awsLabel = "karpenter.k8s.aws/"
	tier     = "example.com/tier"
	zoneID   = "topology.k8s.aws/zone-id"
)

var (
	zones    = []string{"us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"}
	families = []string{"c6i", "m6i", "r6i", "c6a", "m6a", "r6a", "c7g", "m7g", "r7g", "g5"}
	sizes    = []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge"}
	taints   = []corev1.Taint{
		{Key: "dedicated", Value: "db", Effect: "NoSchedule"}, {Key: "dedicated", Value: "ml", Effect: "NoExecute"},
		{Key: "gpu", Effect: "NoSchedule"}, {Key: "costly", Value: "yes", Effect: "PreferNoSchedule"},
	}
	// vocabulary has the labels that pools and pods constrain, with the values to draw from.
	vocabulary = []lo.Tuple2[string, []string]{
		{A: Arch, B: []string{"amd64", "arm64"}},
		{A: Zone, B: zones},
		{A: Zone, B: zones},
		{A: CapacityType, B: []string{"on-demand", "spot", "on-demand", "spot", "reserved"}},
		{A: Category, B: []string{"c", "m", "r", "g"}},
		{A: Family, B: families},
		{A: awsLabel + "instance-size", B: sizes},
		{A: awsLabel + "instance-cpu-manufacturer", B: []string{"intel", "amd", "aws"}},
		{A: awsLabel + "instance-gpu-name", B: []string{"a10g", "t4"}},
		{A: InstanceType, B: []string{"m6i.large", "m6i.2xlarge", "c7g.xlarge", "r6a.4xlarge", "g5.xlarge", "m6i.huge"}},
		{A: zoneID, B: []string{"use1-az1", "use1-az2", "use1-az6"}},
		{A: corev1.LabelOSStable, B: []string{"linux", "linux", "linux", "windows"}},
		{A: tier, B: []string{"gold", "silver"}},
	}
)

func (d dice) pair(name string) *pair {
	p := &pair{name: name, cpus: pick(d, 2, 4, 8, 16, 32)}
	for i := range pick(d, 1, 1, 2, 2, 3) {
		p.pools = append(p.pools, d.pool(p, fmt.Sprintf("%s-%d", name, i)))
	}
	p.pod = Pod(name, On(name))
	d.requests(p)
	d.selectors(&p.pod.Spec)
	d.tolerations(p)
	if d.chance(15) {
		d.volume(p)
	}
	if d.chance(22) {
		d.topology(p)
	}
	return p
}

func (d dice) expression() corev1.NodeSelectorRequirement {
	if d.chance(20) {
		bound := pick(d, lo.T2(CPUs, pick(d, "2", "4", "8", "32")), lo.T2(awsLabel+"instance-generation", pick(d, "5", "6", "7")), lo.T2(awsLabel+"instance-memory", pick(d, "8192", "65536")))
		return corev1.NodeSelectorRequirement{Key: bound.A, Operator: pick[corev1.NodeSelectorOperator](d, "Gt", "Lt"), Values: []string{bound.B}}
	}
	key, values := pick(d, vocabulary...).Unpack()
	switch roll := d.IntN(100); {
	case roll < 68:
		return corev1.NodeSelectorRequirement{Key: key, Operator: "In", Values: lo.Uniq(some(d, 3, values...))}
	case roll < 88:
		return corev1.NodeSelectorRequirement{Key: key, Operator: "NotIn", Values: some(d, 1, values...)}
	case roll < 96:
		return corev1.NodeSelectorRequirement{Key: key, Operator: "Exists"}
	}
	return corev1.NodeSelectorRequirement{Key: key, Operator: "DoesNotExist"}
}

func (d dice) pool(p *pair, name string) *karpv1.NodePool {
	pool := Pool(name, OnClass(pick(d, classNames...)))
	template := &pool.Spec.Template
	template.Labels[Team], template.Spec.Requirements = p.name, []karpv1.NodeSelectorRequirementWithMinValues{}
	for range d.IntN(3) {
		e := d.expression()
		Need(e.Key, e.Operator, e.Values...)(pool)
	}
	if d.chance(50) {
		Need(CPUs, karpv1.NodeSelectorOpLte, strconv.Itoa(p.cpus))(pool)
	}
	if d.chance(15) {
		key := pick(d, Family, InstanceType, Category, Zone)
		Require(karpv1.NodeSelectorRequirementWithMinValues{Key: key, Operator: "Exists", MinValues: new(pick(d, 2, 3, 4, 8))})(pool)
	}
	if d.chance(25) {
		template.Labels[tier] = pick(d, "gold", "silver")
	}
	if d.chance(30) {
		template.Spec.Taints = some(d, 2, taints...)
	}
	if d.chance(10) {
		template.Spec.StartupTaints = []corev1.Taint{{Key: "cni", Effect: "NoExecute"}}
	}
	if d.chance(22) {
		Spec("limits: " + pick(d, "{cpu: 0}", "{cpu: 3}", fmt.Sprintf("{cpu: %d}", p.cpus), "{cpu: 1k}", "{memory: 15Gi}", "{cpu: 16, memory: 64Gi}", "{nvidia.com/gpu: 0}", "{nodes: 1}"))(pool)
	}
	if d.chance(30) {
		pool.Spec.Weight = new(pick[int32](d, 10, 50))
	}
	return pool
}

func (d dice) requests(p *pair) {
	spec := &p.pod.Spec
	main := &spec.Containers[0]
	ask := func(name corev1.ResourceName, quantity string) {
		main.Resources.Requests[name] = resource.MustParse(quantity)
	}
	device := func(name corev1.ResourceName, count string) {
		ask(name, count)
		main.Resources.Limits = corev1.ResourceList{name: resource.MustParse(count)}
	}
	switch roll := d.IntN(100); {
	case roll < 25: // within 0.7 CPUs of the whole machine
		ask("cpu", fmt.Sprintf("%dm", p.cpus*1000-10*d.IntN(70)))
	case roll < 45: // 75% to 95% of its nominal memory
		ask("memory", fmt.Sprintf("%dMi", p.cpus*pick(d, 4, 8, 8)*(768+d.IntN(205))))
	case roll < 55:
		ask("ephemeral-storage", pick(d, "10Gi", "16Gi", "17Gi", "18Gi", "80Gi", "89Gi", "90Gi"))
	case roll < 65:
		device(GPU, pick(d, "1", "1", "2", "4", "8"))
	case roll < 68:
		device(pick[corev1.ResourceName](d, "example.com/fuse", "vpc.amazonaws.com/pod-eni", "aws.amazon.com/neuron"), "1")
	case roll < 72:
		ask("cpu", pick(d, "40", "63", "64", "100"))
	}
	if d.chance(12) {
		first := corev1.Container{Name: "first", Image: main.Image}
		first.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(pick(d, "200m", "2", "8"))}
		if d.chance(50) {
			first.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = []corev1.Container{first}
	}
	if d.chance(6) {
		port := pick[int32](d, 8080, 9100)
		main.Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port}}
	}
}

func (d dice) term() (term corev1.NodeSelectorTerm) {
	for range pick(d, 1, 1, 2) {
		term.MatchExpressions = append(term.MatchExpressions, d.expression())
	}
	return term
}

func (d dice) selectors(spec *corev1.PodSpec) {
	if d.chance(22) {
		key, values := pick(d, vocabulary...).Unpack()
		aliases := map[string][]string{Arch: {"beta.kubernetes.io/arch"}, Zone: {corev1.LabelFailureDomainBetaZone, "topology.ebs.csi.aws.com/zone"}}
		spec.NodeSelector[pick(d, append(aliases[key], key, key)...)] = pick(d, values...)
	}
	if d.chance(2) {
		spec.NodeSelector[pick(d, corev1.LabelHostname, awsLabel+"instance-famly", "karpenter.sh/initialized", "disktype")] = "true"
	}
	affinity := &corev1.NodeAffinity{}
	if d.chance(35) {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: lo.Times(pick(d, 1, 1, 2, 3), func(int) corev1.NodeSelectorTerm { return d.term() })}
	}
	for weight := range pick[int32](d, 0, 0, 0, 1, 2) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: weight + 1, Preference: d.term()})
	}
	spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
}

// tolerations are mostly for the pools' own taints, and sometimes a near miss.
func (d dice) tolerations(p *pair) {
	for _, taint := range lo.FlatMap(p.pools, func(pool *karpv1.NodePool, _ int) []corev1.Taint { return pool.Spec.Template.Spec.Taints }) {
		if d.chance(75) {
			p.pod.Spec.Tolerations = append(p.pod.Spec.Tolerations, pick(d,
				corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}, corev1.Toleration{Key: taint.Key, Operator: "Exists"},
				corev1.Toleration{Key: taint.Key, Value: taint.Value}, corev1.Toleration{Key: taint.Key, Value: "other"},
				corev1.Toleration{Operator: "Exists", Effect: "NoSchedule"}))
		}
	}
}

func (d dice) volume(p *pair) {
	p.pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.name}}}}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: p.name}}
	Merge(&claim.Spec, `{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	switch roll := d.IntN(100); {
	case roll < 10: // the claim is missing
	case roll < 50:
		claim.Spec.StorageClassName = new(pick(d, "anywhere", "in-c", "in-d", "at-once", "no-such-class"))
		p.beside = append(p.beside, claim)
	default:
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
		Merge(&volume.Spec, fmt.Sprintf(`{accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: ebs.csi.aws.com, volumeHandle: %[1]s},
			claimRef: {namespace: %[2]s, name: %[1]s},
			nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %[3]s, operator: In, values: [%[4]s]}]}]}}}`,
			p.name, Namespace, pick(d, Zone, "topology.ebs.csi.aws.com/zone"), pick(d, zones...)))
		claim.Spec.VolumeName = p.name
		p.beside = append(p.beside, volume, claim)
	}
}

// topology gives the pod a rule, and peers on the nodes that are not Karpenter's.
func (d dice) topology(p *pair) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"group": p.name}}
	if d.chance(80) {
		p.pod.Labels["group"] = p.name
	}
	term := []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: pick(d, Zone, Zone, Zone, corev1.LabelHostname)}}
	peers := lo.Times(d.IntN(5), func(i int) *corev1.Pod {
		peer := Pod(fmt.Sprintf("%s-peer-%d", p.name, i), Request("cpu", "1m"), Request("memory", "1Mi"))
		peer.Labels["group"], peer.Spec.NodeName = p.name, pick(d, zones[:3]...)
		p.beside = append(p.beside, peer)
		return peer
	})
	switch roll := d.IntN(100); {
	case roll < 55:
		spread := corev1.TopologySpreadConstraint{
			MaxSkew: pick[int32](d, 1, 1, 2), TopologyKey: pick(d, Zone, Zone, Zone, Zone, CapacityType, corev1.LabelHostname, "example.com/rack"), LabelSelector: selector,
			WhenUnsatisfiable: corev1.DoNotSchedule, NodeAffinityPolicy: new(pick(d, corev1.NodeInclusionPolicyIgnore, corev1.NodeInclusionPolicyIgnore, corev1.NodeInclusionPolicyHonor)),
		}
		if d.chance(15) {
			spread.WhenUnsatisfiable = corev1.ScheduleAnyway
		} else if d.chance(15) {
			spread.MinDomains = new(int32(5))
		}
		p.pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{spread}
	case roll < 72:
		p.pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term}
	case roll < 90:
		p.pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term}
	default:
		for _, peer := range peers {
			peer.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term}}
		}
	}
}
