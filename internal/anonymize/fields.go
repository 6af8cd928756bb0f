package anonymize

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// meaning is what a string is to the reader.
type meaning int

const (
	prose meaning = iota // may mention names
	name                 // chosen by the user
	term                 // one of Kubernetes', Karpenter's or the cloud's own words
)

func set(words string) map[string]bool {
	return lo.SliceToMap(strings.Fields(words), func(w string) (string, bool) { return w, true })
}

var (
	nameFields = set(`name generateName namespace namespaces nodeName nominatedNodeName hostname subdomain host hostnames searches
		schedulerName serviceAccount serviceAccountName claimName volumeName persistentVolumeName storageClassName priorityClassName runtimeClassName
		secretName image imageID containerID role instanceProfile providerID volumeHandle holderIdentity reportingInstance address ssmParameter
		path mountPath subPath workingDir server audience machineID bootID vnetSubnetID id owner kmsKeyID context volumesInUse
		manager driver attacher provisioner`)
	termFields = set(`apiVersion kind group type status reason operator effect phase action operation subresource fieldsType
		alias amiFamily imageFamily zone zoneID instanceType schedule duration expireAfter consolidateAfter consolidationPolicy
		terminationGracePeriod nodes reasons volumeType deviceName state kubeletVersion kubeProxyVersion architecture operatingSystem
		resourceVersion finalizers accessModes volumeBindingMode volumeMode price priceAdjustment instanceMatchCriteria reservationType
		httpEndpoint httpProtocolIPv6 httpTokens qosClass restartPolicy whenUnsatisfiable`)
	labelMaps    = set(`labels annotations matchLabels nodeSelector tags subnetSelector securityGroupSelector amiSelector f:labels f:annotations f:tags`)
	resourceMaps = set(`capacity allocatable requests limits resources overhead allocatedResources kubeReserved systemReserved
		evictionHard evictionSoft evictionSoftGracePeriod`)
	domainFields = set(`apiVersion group finalizers type`)
	keyFields    = set(`key topologyKey matchLabelKeys mismatchLabelKeys`)
	podMaps      = set(`disruptedPods`)

	timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+Z$`)

	wellKnownKey = regexp.MustCompile(`^(([a-z0-9.-]+\.)?(kubernetes\.io|k8s\.io|karpenter\.sh|k8s\.aws|amazonaws\.com|aws\.com|azure\.com|nvidia\.com|cilium\.io|gke\.io)/[^/]+|CriticalAddonsOnly)$`)
	// In these well-known domains, the part after the slash is the user's.
	userKey    = regexp.MustCompile(`^(node-role|node-restriction|target-health|container|readiness)\.`)
	machineKey = regexp.MustCompile(`/(instance-.*|sku-.*|zone|zone-id|region|arch|os|capacity-type)$`)
	// Well-known keys whose value is a name all the same.
	namingKey = regexp.MustCompile(`[/.-](hostname|owner|created-by|psp|nodepool|nodegroup|agentpool|discovery|cluster|part-of|component|selected-node|nodeid|managed-by|default-container|description|change-cause|[a-z0-9]*nodeclass|[a-z]*name|instance|role-arn|pod-eni|profile|local-volumes)$`)
)

func wellKnown(key string) bool { return wellKnownKey.MatchString(key) && !userKey.MatchString(key) }

// meaningsOf returns what a label's key is, and what its values are.
func meaningsOf(key string) (meaning, meaning) {
	switch {
	case !wellKnown(key):
		return name, name
	case machineKey.MatchString(key) && !strings.Contains(key, "profile"):
		return term, term
	case namingKey.MatchString(key), strings.HasPrefix(key, "app.kubernetes.io/"):
		return term, name
	}
	return term, prose
}

type visitor func(text string, is meaning) string

// walk returns a copy of a value with each string, and each key that a user chose, visited.
func walk(value any, field string, visit visitor) any {
	switch value := value.(type) {
	case string:
		return visit(value, meaningOf(field, value))
	case []any:
		return lo.Map(value, func(item any, _ int) any { return walk(item, field, visit) })
	case map[string]any:
		return walkFields(value, field, visit)
	}
	return value
}

func meaningOf(field, value string) meaning {
	switch {
	case domainFields[field] && strings.Contains(value, ".") && !strings.Contains(value, "karpenter") && !wellKnown(value) && !wellKnown(value+"/group"):
		return name // a company's own API group, finalizer or condition
	case termFields[field], timestamp.MatchString(value):
		return term
	case keyFields[field]:
		is, _ := meaningsOf(value)
		return is
	case nameFields[field]:
		return name
	}
	return prose
}

func walkFields(fields map[string]any, parent string, visit visitor) map[string]any {
	walked := make(map[string]any, len(fields))
	as := func(is meaning) visitor {
		return func(text string, _ meaning) string {
			if timestamp.MatchString(text) {
				return text
			}
			return visit(text, is)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		_, isText := value.(string)
		switch {
		case labelMaps[parent] && (isText || strings.HasPrefix(key, "f:")):
			label, managed := strings.CutPrefix(key, "f:")
			keyIs, valueIs := meaningsOf(label)
			walked[lo.Ternary(managed, "f:", "")+visit(label, keyIs)] = walk(value, "", as(valueIs))
		case resourceMaps[parent] && isText:
			keyIs, _ := meaningsOf(key)
			walked[visit(key, lo.Ternary(strings.Contains(key, "/"), keyIs, term))] = value
		case podMaps[parent]:
			walked[visit(key, name)] = value
		case key == "value" || key == "values":
			walked[key] = walk(value, key, as(meaningOfValue(fields)))
		case key == "args":
			walked[key] = walk(value, key, func(arg string, _ meaning) string { return visitFlag(arg, visit) })
		case key == "name" && parent == "env":
			walked[key] = walk(value, key, as(term))
		default:
			walked[key] = walk(value, key, visit)
		}
	}
	return walked
}

// meaningOfValue is for the value of a requirement, a taint or one of the controller's settings.
func meaningOfValue(fields map[string]any) meaning {
	if key, ok := fields["key"].(string); ok {
		_, is := meaningsOf(key)
		return is
	}
	setting, _ := fields["name"].(string)
	return meaningOfSetting(setting)
}

// visitFlag is for a setting of the controller that is given as --name=value.
func visitFlag(arg string, visit visitor) string {
	flag, value, ok := strings.Cut(arg, "=")
	if !ok {
		return visit(arg, prose)
	}
	return visit(flag, term) + "=" + visit(value, meaningOfSetting(strings.ToUpper(flag)))
}

func meaningOfSetting(setting string) meaning {
	for _, ending := range []string{"NAME", "NAMESPACE", "QUEUE", "SERVICE"} {
		if strings.HasSuffix(setting, ending) {
			return name
		}
	}
	return prose
}

// vocabulary is words that rules look for in messages and names. A name made of them says little
// about its owner, and replacing them would change the diagnosis.
const vocabulary = `
karpenter controller leader election kube system default kubernetes io k8s sh aws amazon amazonaws com ec2 internal compute eks azure
arn iam sts assumed role subscriptions resourceGroups providers Microsoft Compute Network virtualMachines public ecr self sha256 proxy device plugin csi ebs standard
name Name metadata app template hash revision generation spec status true false True False Never Always Ready none null
node nodes pod pods pool pools nodepool nodepools nodeclaim nodeclaims nodeclass claim class cluster daemonset overhead
spot on demand reserved reservation capacity instance instances type types zone zones subnet subnets image images ami group groups security
cpu memory gpu storage ephemeral volume volumes pvc persistent linux windows amd64 arm64 x86 nvidia neuron
a an and are as at be by can cannot did do does for from has have in is it may no not of or the to was which with without all any more than
limit limits quota budget budgets disruption disrupt disrupted drift drifted empty expired underutilized consolidation replace cheaper pdb evict evicted eviction
taint taints tolerate label labels known values requirements resources offering available incompatible topology constraint affinity
schedule scheduled scheduler scheduling assigned failed error insufficient exceed launch launching create creating registered unregistered initialized
ready readiness missing found waiting blocked prevents annotation container stopping terminating deleted deleting api operation request
http metrics kubectl patch edit apply client side argocd helm kustomize terraform
`
