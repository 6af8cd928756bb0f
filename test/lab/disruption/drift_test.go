package disruption_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/drift"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// edit makes one or two fields anew, or none, and shuffles every list.
func (d dice) edit(before any, s shape) object {
	after, _ := d.shuffled(before).(object)
	for range d.IntN(3) {
		name := pick(d, sortedKeys(s)...)
		if after[name] = s[name](); after[name] == nil {
			delete(after, name)
		}
	}
	return after
}

// shuffled is a copy in which lists are in another order, and some have an item twice more.
func (d dice) shuffled(value any) any {
	switch value := value.(type) {
	case object:
		copied := object{}
		for _, name := range sortedKeys(value) {
			copied[name] = d.shuffled(value[name])
		}
		return copied
	case []any:
		copied := slices.Clone(value)
		if len(value) > 0 && d.oneIn(10) {
			copied = append(copied, value[0], value[0])
		}
		d.Shuffle(len(copied), func(i, j int) { copied[i], copied[j] = copied[j], copied[i] })
		return copied
	}
	return value
}

func (d dice) listOf(most int, s shape) func() any {
	return d.sometimes(func() any { return d.list(most, s.generate) })
}

func (d dice) always(values ...any) func() any { return func() any { return pick(d, values...) } }

var requirementKeys = []any{"size", "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone", "kubernetes.io/arch"}

func (d dice) requirement() any {
	operator := pick(d, "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte")
	requirement := object{"key": pick(d, requirementKeys...), "operator": operator}
	switch operator {
	case "In", "NotIn":
		requirement["values"] = append(d.list(3, d.always("1", "2", "4", "x")), pick(d, "1", "2"))
	case "Gt", "Lt", "Gte", "Lte":
		requirement["values"] = []any{pick(d, "0", "1", "2", "3")}
	}
	return requirement
}

// templateShape is flat: poolOf moves the labels and annotations to the metadata.
func (d dice) templateShape() shape {
	pairs := d.sometimes(shape{"a": d.maybe("", "1"), "example.com/b": d.maybe("1")}.generate)
	taints := d.listOf(2, shape{"key": d.always("k", "l"), "value": d.maybe("", "v"), "effect": d.always("NoSchedule", "NoExecute")})
	return shape{
		"labels": pairs, "annotations": pairs, "taints": taints, "startupTaints": taints,
		"expireAfter": d.maybe("720h", "43200m", "Never", "24h", "0s"), "terminationGracePeriod": d.maybe("1h", "60m", "0s"),
		"nodeClassRef": shape{"group": d.always("karpenter.k8s.aws"), "kind": d.always("EC2NodeClass"), "name": d.always("default", "default", "other")}.generate,
		"requirements": func() any { return d.list(2, d.requirement) },
	}
}

// poolOf returns a pool as the user wrote it, and as Karpenter gets it from the API server.
func poolOf(t *testing.T, flat any) (*unstructured.Unstructured, *karpv1.NodePool) {
	t.Helper()
	fields, _ := flat.(object)
	spec, metadata := maps.Clone(fields), object{}
	for _, name := range []string{"labels", "annotations"} {
		if spec[name] != nil {
			metadata[name] = spec[name]
		}
		delete(spec, name)
	}
	written := manifest(t, "karpenter.sh/v1", "NodePool", object{"name": "p"}, object{"template": object{"metadata": metadata, "spec": spec}})
	pool := convert[karpv1.NodePool](t, written)
	if spec["expireAfter"] == nil {
		pool.Spec.Template.Spec.ExpireAfter = karpv1.MustParseNillableDuration("720h")
	}
	return written, pool
}

func TestPoolHash(t *testing.T) {
	d, changed := newDice(), 0
	for range cases {
		first := d.templateShape().generate()
		before, theirsBefore := poolOf(t, first)
		after, theirsAfter := poolOf(t, d.edit(first, d.templateShape()))
		was, is := karpenter.NewPool(before), karpenter.NewPool(after)
		require.Equal(t, theirsAfter.Hash(), drift.TemplateHash(&is.Template), "%v", after.Object)
		changes := drift.TemplateChanges(was, is)
		require.Equal(t, theirsBefore.Hash() != theirsAfter.Hash(), len(changes) > 0, "%v\n%v\n%v", before.Object, after.Object, changes)
		changed += min(len(changes), 1)
	}
	balance(t, "edits change the hash", changed)
}

func stampOf(pool *karpv1.NodePool) map[string]string {
	return map[string]string{karpv1.NodePoolHashAnnotationKey: pool.Hash(), karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion}
}

// A claim is made from one template, the pool is edited, and a second edit is forecast, which may undo the first.
func TestForecast(t *testing.T) {
	d, drifted := newDice(), 0
	for range cases {
		first := d.templateShape().generate()
		second := d.edit(first, d.templateShape())
		_, origin := poolOf(t, first)
		before, theirsBefore := poolOf(t, second)
		after, theirsAfter := poolOf(t, d.edit(pick(d, first, any(second)), d.templateShape()))
		before.SetAnnotations(stampOf(theirsBefore))
		labels := shape{"karpenter.sh/nodepool": d.always("p"), "size": d.maybe("1", "2", "x"), "topology.kubernetes.io/zone": d.maybe("1", "2"), "kubernetes.io/arch": d.always("1", "4")}
		claim := manifest(t, "karpenter.sh/v1", "NodeClaim", object{"name": "n", "labels": labels.generate(), "annotations": stampOf(origin)}, object{})
		claim.Object["status"] = object{"conditions": []any{object{"type": "Launched", "status": "True"}}}

		var want, got []finding.Code
		if origin.Hash() != theirsAfter.Hash() {
			want = append(want, finding.DriftNodePool)
		}
		if scheduling.NewLabelRequirements(claim.GetLabels()).Compatible(scheduling.NewNodeSelectorRequirementsWithMinValues(theirsAfter.Spec.Template.Spec.Requirements...)) != nil {
			want = append(want, finding.DriftRequirements)
		}
		view := viewOf(time.Now(), before)
		fork := view.Fork()
		fork.Put(after)
		edited := view.With(fork.Current())
		for _, cause := range drift.NewForecast(view, edited, edited.Pool("p")).Causes(karpenter.NewClaim(claim)) {
			require.Equal(t, drift.Certain, cause.Certainty)
			got = append(got, cause.Code)
		}
		require.Equal(t, want, got, "%v\n%v\n%v", claim.Object, before.Object, after.Object)
		drifted += min(len(want), 1)
	}
	balance(t, "claims drift", drifted)
}

func (d dice) classShape() shape {
	amounts, terms := d.sometimes(shape{"cpu": d.maybe("1", "1000m")}.generate), d.listOf(2, shape{"id": d.always("1", "2")})
	return shape{
		"subnetSelectorTerms": terms, "securityGroupSelectorTerms": terms, "capacityReservationSelectorTerms": terms,
		"amiSelectorTerms": func() any {
			return []any{pick(d, object{"id": "ami-1"}, object{"alias": "al2023@latest"}, object{"alias": "al2023@v1"}, object{"alias": "al2@latest"}, object{"alias": "bottlerocket@latest"})}
		},
		"amiFamily": d.maybe("AL2023", "Custom", nil, nil), "ipPrefixCount": d.maybe(0, 1), "placementGroupSelector": d.maybe(object{}, object{"name": "g"}),
		"associatePublicIPAddress": d.maybe(true, false), "detailedMonitoring": d.maybe(true, false), "userData": d.maybe("", "#!/bin/sh\na", "#!/bin/sh\nb"),
		"role": d.maybe("", "r"), "instanceProfile": d.maybe("", "p"), "context": d.maybe("", "c"), "instanceStorePolicy": d.maybe("RAID0"),
		"tags": d.sometimes(shape{"team": d.maybe("", "web")}.generate), "cpuOptions": d.maybe(object{}, object{"nestedVirtualization": "enabled"}),
		"connectionTracking": d.sometimes(shape{"udpTimeout": d.maybe(30)}.generate),
		"metadataOptions":    d.sometimes(shape{"httpTokens": d.maybe("required", "optional"), "httpPutResponseHopLimit": d.maybe(1, 2)}.generate),
		"networkInterfaces":  d.listOf(1, shape{"networkCardIndex": d.maybe(0), "deviceIndex": d.maybe(0, 1), "interfaceType": d.always("interface")}),
		"blockDeviceMappings": d.listOf(2, shape{
			"rootVolume": d.maybe(false), "ebs": d.sometimes(shape{"volumeSize": d.always("1Ti", "1024Gi", "1000G", "1T"), "encrypted": d.maybe(false, nil, nil)}.generate),
		}),
		"kubelet": d.sometimes(shape{
			"maxPods": d.maybe(0, nil, nil), "clusterDNS": d.sometimes(func() any { return d.list(2, d.always("10.0.0.1", "10.0.0.2")) }), "kubeReserved": amounts,
			"evictionSoftGracePeriod": d.sometimes(shape{"memory.available": d.always("1m", "60s", "90s")}.generate),
		}.generate),
	}
}

// classOf returns a class as the product holds it, and its hash once the API server has filled in its defaults.
func classOf(t *testing.T, spec any) (*unstructured.Unstructured, string) {
	t.Helper()
	written := manifest(t, "karpenter.k8s.aws/v1", "EC2NodeClass", object{"name": "c"}, spec)
	class := convert[awsv1.EC2NodeClass](t, written)
	options := object{"httpEndpoint": "enabled", "httpProtocolIPv6": "disabled", "httpPutResponseHopLimit": 1, "httpTokens": "required"}
	maps.Copy(options, *convert[object](t, class.Spec.MetadataOptions))
	class.Spec.MetadataOptions = convert[awsv1.MetadataOptions](t, options)
	redact.Manifest(written.Object)
	return written, class.Hash(new("certificate"))
}

func TestClassHash(t *testing.T) {
	d, changed := newDice(), 0
	for range cases {
		first := d.classShape().generate()
		before, was := classOf(t, first)
		after, is := classOf(t, d.edit(first, d.classShape()))
		changes := drift.ClassChanges(provider.AWS, before, after)
		require.Equal(t, was != is, len(changes) > 0, "%v\n%v\n%v", before.Object, after.Object, changes)
		changed += min(len(changes), 1)
	}
	balance(t, "edits change the hash", changed)
}
