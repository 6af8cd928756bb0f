package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// A test's cluster is a list of objects. Each is made from YAML edits, whose maps merge and whose lists add up.
// The expected values are those of Karpenter 1.14.1, and of kube-scheduler's default profile.

// now is a Wednesday.
var now = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func ago(span time.Duration) string { return `"` + now.Add(-span).Format(time.RFC3339) + `"` }

const (
	zoneKey     = corev1.LabelTopologyZone
	hostKey     = corev1.LabelHostname
	typeKeyName = corev1.LabelInstanceTypeStable
	familyKey   = "karpenter.k8s.aws/instance-family"
	capacityKey = karpenter.LabelCapacityType

	zoneA, zoneB, zoneC = "us-east-1a", "us-east-1b", "us-east-1c"

	large, xlarge, xlarge2, xlarge4 = "m5.large", "m5.xlarge", "m5.2xlarge", "m5.4xlarge"
)

// machines has the CPUs of each size, and the millicores that the kubelet leaves of them. Each costs $0.048 a CPU.
var machines = map[string]struct{ cpus, allocatable int64 }{large: {2, 1930}, xlarge: {4, 3920}, xlarge2: {8, 7910}, xlarge4: {16, 15890}}

type objects []runtime.Object

func given(parts ...objects) objects { return slices.Concat(parts...) }

func object(apiVersion, kind, name string, edits ...string) objects {
	content := map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
	if namespace, bare, found := strings.Cut(name, "/"); found {
		content["metadata"] = map[string]any{"namespace": namespace, "name": bare}
	}
	for _, edit := range edits {
		var more map[string]any
		lo.Must0(json.Unmarshal(lo.Must(yaml.YAMLToJSON([]byte("{"+strings.ReplaceAll(edit, "\t", " ")+"}"))), &more), edit)
		mergeInto(content, more)
	}
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(apiVersion, kind))
	if err != nil {
		return objects{&unstructured.Unstructured{Object: content}}
	}
	lo.Must0(runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed))
	return objects{typed}
}

// mergeInto puts a list's new items first. A condition takes the place of one of its type.
func mergeInto(content, more map[string]any) {
	for key, value := range more {
		switch own := content[key].(type) {
		case map[string]any:
			mergeInto(own, value.(map[string]any))
		case []any:
			all := append(value.([]any), own...)
			if key == "conditions" {
				all = lo.UniqBy(all, func(condition any) any { return condition.(map[string]any)["type"] })
			}
			content[key] = all
		default:
			content[key] = value
		}
	}
}

func spec(fields string) string      { return "spec: {" + fields + "}" }
func status(fields string) string    { return "status: {" + fields + "}" }
func template(fields string) string  { return spec("template: {" + spec(fields) + "}") }
func labelled(pairs string) string   { return "metadata: {labels: {" + pairs + "}}" }
func annotated(pairs string) string  { return "metadata: {annotations: {" + pairs + "}}" }
func inZone(zone string) string      { return labelled(zoneKey + ": " + zone) }
func list(items ...string) string    { return "[" + strings.Join(items, ", ") + "]" }
func disruption(rules string) string { return spec("disruption: {" + rules + "}") }

func in(key string, values ...string) string { return is(key, "In", values...) }

func is(key, operator string, values ...string) string {
	return fmt.Sprintf("{key: %s, operator: %s, values: %s}", key, operator, lo.Must(json.Marshal(values)))
}

var deleted = "metadata: {deletionTimestamp: " + ago(time.Minute) + "}"

// controller takes settings as NAME=value.
func controller(settings ...string) objects {
	env := lo.Map(settings, func(setting string, _ int) string {
		name, value, _ := strings.Cut(setting, "=")
		return fmt.Sprintf("{name: %s, value: %q}", name, value)
	})
	return object("apps/v1", "Deployment", "kube-system/karpenter", template(`containers: [{name: controller, image: "karpenter:1.14.1", env: `+list(env...)+`}]`))
}

// class has subnets in zones A and B.
func class(edits ...string) objects {
	return object("karpenter.k8s.aws/v1", "EC2NodeClass", "default", append([]string{spec("amiSelectorTerms: [{alias: al2023@latest}]"),
		status(`subnets: [{id: s-a, zone: ` + zoneA + `}, {id: s-b, zone: ` + zoneB + `}], conditions: [{type: Ready, status: "True"}]`)}, edits...)...)
}

const ofClass = "nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}"

// openPool allows every machine, and gives its nodes its name as the label "team".
func openPool(name string, edits ...string) objects {
	return object("karpenter.sh/v1", "NodePool", name, append([]string{template(ofClass), spec("template: {" + labelled("team: "+name) + "}")}, edits...)...)
}

// pool allows the four machines, on demand.
func pool(name string, edits ...string) objects {
	return openPool(name, append([]string{allows(in(typeKeyName, large, xlarge, xlarge2, xlarge4), onDemand)}, edits...)...)
}

var onDemand = in(capacityKey, "on-demand")

func allows(requirements ...string) string { return template("requirements: " + list(requirements...)) }
func only(types ...string) string          { return allows(in(typeKeyName, types...)) }
func limited(limits string) string         { return spec("limits: {" + limits + "}") }
func weighing(weight int) string           { return spec(fmt.Sprint("weight: ", weight)) }
func budgets(entries ...string) string     { return disruption("budgets: " + list(entries...)) }

func conditions(since time.Duration, types ...string) string {
	return status("conditions: " + list(lo.Map(types, func(name string, _ int) string {
		return fmt.Sprintf(`{type: %s, status: "True", lastTransitionTime: %s}`, name, ago(since))
	})...))
}

// machine is what a claim and its node have in common. The first word of the name is the pool's.
func machine(name, instanceType string) []string {
	poolName, _, _ := strings.Cut(name, "-")
	size := machines[instanceType]
	return []string{
		labelled(fmt.Sprintf("karpenter.sh/nodepool: %s, team: %[1]s, %s: %s, %s: m5, %s: on-demand, %s: %s, kubernetes.io/arch: amd64, kubernetes.io/os: linux",
			poolName, typeKeyName, instanceType, familyKey, capacityKey, zoneKey, zoneA)),
		status(fmt.Sprintf("capacity: {cpu: %d, memory: %dGi, pods: 29}, allocatable: {cpu: %dm, memory: %dGi, pods: 29}", size.cpus, 4*size.cpus, size.allocatable, 3*size.cpus)),
	}
}

// starting is a claim that was launched a while ago, and has no node yet.
func starting(name, instanceType string, since time.Duration, edits ...string) objects {
	return object("karpenter.sh/v1", "NodeClaim", name, slices.Concat(machine(name, instanceType),
		[]string{spec(ofClass), "metadata: {creationTimestamp: " + ago(since) + "}", status("providerID: id-" + name), conditions(since, "Launched")}, edits)...)
}

// node is a claim with its node, in zone A, where nothing has happened for an hour. The edits apply to both.
func node(name, instanceType string, edits ...string) objects {
	return given(
		starting(name, instanceType, time.Hour+usualBoot, append([]string{status("nodeName: " + name), conditions(time.Hour, "Registered", "Initialized")}, edits...)...),
		foreignNode(name, slices.Concat(machine(name, instanceType), []string{labelled(`karpenter.sh/initialized: "true", karpenter.sh/registered: "true"`)}, edits)...))
}

// foreignNode is one that no pool made, with 4 CPUs.
func foreignNode(name string, edits ...string) objects {
	return object("v1", "Node", name, append([]string{labelled(hostKey + ": " + name), inZone(zoneA), spec("providerID: id-" + name),
		status("allocatable: {cpu: 4, memory: 12Gi, pods: 29}"), conditions(time.Hour, "Ready")}, edits...)...)
}

var drifted = conditions(time.Hour, "Drifted")

const unready = `status: {conditions: [{type: Ready, status: "False"}]}`

// pod is pending, and belongs to the Deployment that the first word of its name names. That is its label "app" too.
func pod(name, cpu string, edits ...string) objects {
	return podWith(name, "resources: {requests: {cpu: "+cpu+"}}", edits...)
}

func podWith(name, container string, edits ...string) objects {
	app, _, _ := strings.Cut(name, "-")
	return object("v1", "Pod", "apps/"+name, append([]string{
		fmt.Sprintf("metadata: {labels: {app: %s, pod-template-hash: h}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-h}]}", app),
		spec("containers: [{name: main, " + container + "}]"), status(`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`),
	}, edits...)...)
}

// pods are app-1, app-2 and so on.
func pods(app string, count int, cpu string, edits ...string) objects {
	return given(lo.Times(count, func(i int) objects { return pod(fmt.Sprint(app, "-", i+1), cpu, edits...) })...)
}

// on makes a pod run on a node.
func on(node string) string {
	return spec("nodeName: "+node) + ", " + status("phase: Running, startTime: "+ago(time.Hour)+`, conditions: [{type: Ready, status: "True"}]`)
}

func selecting(pairs string) string { return spec("nodeSelector: {" + pairs + "}") }

func nodeAffinity(terms ...string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
		list(lo.Map(terms, func(term string, _ int) string { return "{matchExpressions: [" + term + "]}" })...) + "}}}"
}

// requiring takes alternatives.
func requiring(terms ...string) string { return spec(nodeAffinity(terms...)) }

func preferring(weight int, term string) string {
	return spec(fmt.Sprintf("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: %d, preference: {matchExpressions: [%s]}}]}}", weight, term))
}

// among selects an app's pods in the domains of a label.
func among(app, key string, more ...string) string {
	return fmt.Sprintf("topologyKey: %s, labelSelector: {matchLabels: {app: %s}}, %s", key, app, strings.Join(more, ", "))
}

func spreading(term string) string {
	return spec("topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " + term + "}]")
}

func softly(spread string) string {
	return strings.Replace(spread, "DoNotSchedule", "ScheduleAnyway", 1)
}

func near(term string) string {
	return spec("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}")
}

func ratherNear(term string) string {
	return spec("affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {" + term + "}}]}}")
}

func avoiding(term string) string {
	return strings.Replace(near(term), "podAffinity:", "podAntiAffinity:", 1)
}

func ratherAvoiding(term string) string {
	return strings.Replace(ratherNear(term), "podAffinity:", "podAntiAffinity:", 1)
}

const (
	hardTaint = "taints: [{key: gpu, value: a10, effect: NoSchedule}]"
	softTaint = "taints: [{key: spare, effect: PreferNoSchedule}]"
	tolerant  = "tolerations: [{key: gpu, operator: Exists}]"
	optsOut   = `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`
)

// daemonSet takes more fields of its pods' spec.
func daemonSet(name, cpu string, fields ...string) objects {
	return object("apps/v1", "DaemonSet", "apps/"+name, template("containers: [{name: main, resources: {requests: {cpu: "+cpu+"}}}], "+strings.Join(fields, ", ")))
}

func ofDaemonSet(name string) string {
	return "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: " + name + ", controller: true}]}"
}

// pdb covers the app that the first word of its name names.
func pdb(name, fields string, allowed int) objects {
	app, _, _ := strings.Cut(name, "-")
	return object("policy/v1", "PodDisruptionBudget", "apps/"+name, spec(fields), spec("selector: {matchLabels: {app: "+app+"}}"), status(fmt.Sprint("disruptionsAllowed: ", allowed)))
}

// volume is a bound claim whose disk is in one of some zones.
func volume(name string, zones ...string) objects {
	terms := lo.Map(zones, func(zone string, _ int) string {
		return "{matchExpressions: [" + in("topology.ebs.csi.aws.com/zone", zone) + "]}"
	})
	return given(object("v1", "PersistentVolumeClaim", "apps/"+name, spec("volumeName: "+name), status("phase: Bound")),
		object("v1", "PersistentVolume", name, spec("csi: {driver: ebs.csi.aws.com}, nodeAffinity: {required: {nodeSelectorTerms: "+list(terms...)+"}}")))
}

func mounting(claims ...string) string {
	return spec("volumes: " + list(lo.Map(claims, func(claim string, _ int) string {
		return fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}}", claim)
	})...))
}

// store adds a controller and the class, unless the objects have their own.
func (all objects) store() *state.Store {
	store := state.NewStore(nil)
	for _, o := range given(controller(), class(), all) {
		store.Put(o.DeepCopyObject())
	}
	return store
}

func (all objects) view(unread ...karpenter.Kind) *view.Reading {
	return view.New(all.store().Current(), now, unread...)
}

func (all objects) cluster() *Cluster { return NewCluster(all.view(), SettleWork) }

func (c *Cluster) solvePending() *Results { return c.Solve(c.view.Pending("")) }

func (c *Cluster) chooseFor(pod string) *Choice { return c.Choose(c.view.Pod("apps", pod)) }

func namesOf(pods []*state.Pod) string {
	return strings.Join(slices.Sorted(slices.Values(lo.Map(pods, func(pod *state.Pod, _ int) string { return pod.Name }))), " ")
}

// spellClaim gives its pool, its cheapest type, and its zone if it has just one.
func spellClaim(claim *NodeClaim) string {
	words := "new " + claim.Pool.Name + " " + strings.TrimPrefix(claim.Options()[0].Type, "m5.")
	if zones, _ := claim.Requirements.Get(zoneKey).Values(); len(zones) == 1 {
		words += " in " + strings.ToUpper(strings.TrimPrefix(zones[0], "us-east-1"))
	}
	return words
}

// spellPlan reads as "general-1: web-1; new general large in A: web-2 web-3; pending: web-4".
func spellPlan(r *Results) string {
	var parts []string
	onNodes := lo.GroupByMap(r.Assignments, func(a Assignment) (string, *state.Pod) { return a.Node.Name(), a.Pod })
	for _, name := range slices.Sorted(maps.Keys(onNodes)) {
		parts = append(parts, name+": "+namesOf(onNodes[name]))
	}
	for _, claim := range r.NewClaims {
		parts = append(parts, spellClaim(claim)+": "+namesOf(claim.Pods()))
	}
	if len(r.Errors) > 0 {
		parts = append(parts, "pending: "+namesOf(lo.Map(r.Errors, func(e PodError, _ int) *state.Pod { return e.Pod })))
	}
	return strings.Join(parts, "; ")
}

// spellFleet is [spellPlan] for every node that is left, with all of its pods.
func spellFleet(c *Cluster) string {
	var parts []string
	for n := range c.Nodes() {
		name := n.Name()
		if n.From != nil {
			name = spellClaim(n.From)
		}
		parts = append(parts, strings.TrimSpace(name+": "+namesOf(n.Pods())))
	}
	if pending := lo.Filter(c.Pending(), func(pod *state.Pod, _ int) bool { return c.NodeOf(pod) == nil }); len(pending) > 0 {
		parts = append(parts, "pending: "+namesOf(pending))
	}
	return strings.Join(parts, "; ")
}

// cases are clusters, by name, with what should come of each.
type cases map[string]struct {
	cluster objects
	want    string
}

func (all cases) run(t *testing.T, outcome func(*Cluster) string) {
	t.Helper()
	for name, c := range all {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, outcome(c.cluster.cluster())) })
	}
}

func solved(c *Cluster) string { return spellPlan(c.solvePending()) }

func provisioned(c *Cluster) string {
	provisionPending(c)
	return spellFleet(c)
}

func settled(c *Cluster) string {
	if c.Settle().Incomplete {
		return "incomplete"
	}
	return spellFleet(c)
}

var outcomeNames = map[Outcome]string{
	Unknown: "unknown", Delete: "delete", Replace: "replace", Stranded: "stranded", Halted: "halted", OntoUnready: "onto unready", NoSingleMachine: "no single machine",
	NoneCheaper: "none cheaper", TooFewForMinValues: "too few for minValues", TooFewForSpot: "too few for spot", NotWorthIt: "not worth it", Unsimulated: "unsimulated",
}

// spellMove reads as "replace by new general large".
func spellMove(m *Move) string {
	switch {
	case m.SpotGateOff:
		return "spot gate off"
	case m.Outcome == Replace:
		return "replace by " + strings.Join(lo.Map(m.Replacements, func(claim *NodeClaim, _ int) string { return spellClaim(claim) }), " and ")
	}
	return outcomeNames[m.Outcome]
}

// general is the usual pool, and pendingWeb what comes of the usual pod where nothing takes it.
var general = pool("general")

const (
	pendingWeb = "pending: web-1"
	newForWeb  = "new general large: web-1"
	webOnFirst = "general-1: web-1"
)

func provisionPending(c *Cluster) (pending []*state.Pod) {
	return PodsOf(c.Provision(c.Describe(c.view.Pending(""))))
}
