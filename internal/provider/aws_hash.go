package provider

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ResolvedFamily is the field under which [Provider.AsHashed] puts the image family, however the class gives it.
const ResolvedFamily = "resolvedImageFamily"

var awsImageFamilies = []string{"AL2", "AL2023", "Bottlerocket", "Windows2019", "Windows2022", "Windows2025", "Ubuntu", "Custom"}

var awsMetadataDefaults = map[string]any{"httpEndpoint": "enabled", "httpProtocolIPv6": "disabled", "httpPutResponseHopLimit": int64(1), "httpTokens": "required"}

// awsAsHashed follows the Go types of an EC2NodeClass. Most fields there are pointers, so that
// false, 0 and "" differ from absent; the few that are not are named here.
func awsAsHashed(spec map[string]any) {
	spec[ResolvedFamily] = awsFamily(spec)
	options := objectAt(spec, "metadataOptions")
	for name, value := range awsMetadataDefaults {
		if options[name] == nil {
			options[name] = value
		}
	}
	spec["metadataOptions"] = options
	dropIf(spec, "role", "")
	for _, mapping := range objectsAt(spec, "blockDeviceMappings") {
		dropIf(mapping, "rootVolume", "false")
		disk := objectAt(mapping, "ebs")
		if size, err := resource.ParseQuantity(fmt.Sprint(disk["volumeSize"])); err == nil {
			disk["volumeSize"] = size.String()
		}
	}
	for _, card := range objectsAt(spec, "networkInterfaces") {
		dropIf(card, "networkCardIndex", "0")
		dropIf(card, "deviceIndex", "0")
	}
	periods := objectAt(objectAt(spec, "kubelet"), "evictionSoftGracePeriod")
	for signal, written := range periods {
		if period, err := time.ParseDuration(fmt.Sprint(written)); err == nil {
			periods[signal] = period.String()
		}
	}
}

func awsFamily(spec map[string]any) string {
	if family, given := spec["amiFamily"].(string); given {
		return family
	}
	for _, term := range objectsAt(spec, "amiSelectorTerms") {
		alias, _ := term["alias"].(string)
		name, _, _ := strings.Cut(alias, "@")
		for _, family := range awsImageFamilies {
			if strings.EqualFold(family, name) {
				return family
			}
		}
	}
	return "Custom"
}

// objectAt returns a detached, empty object where there is none.
func objectAt(parent map[string]any, name string) map[string]any {
	if object, _ := parent[name].(map[string]any); object != nil {
		return object
	}
	return map[string]any{}
}

func objectsAt(parent map[string]any, name string) []map[string]any {
	items, _ := parent[name].([]any)
	var objects []map[string]any
	for _, item := range items {
		if object, isObject := item.(map[string]any); isObject {
			objects = append(objects, object)
		}
	}
	return objects
}

func dropIf(object map[string]any, name, zero string) {
	if fmt.Sprint(object[name]) == zero {
		delete(object, name)
	}
}
