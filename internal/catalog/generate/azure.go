package main

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

type azureSize struct {
	Name      string  `json:"pretty_name_azure"`
	CPUs      float64 `json:"vcpu"`
	MemoryGiB float64 `json:"memory"`
	GPU       string
	Pricing   map[string]struct{ Linux struct{ OnDemand float64 } }
}

// azureRegions gives the data module's regions the names that nodes carry. Others get eastus's prices.
var azureRegions = map[string]string{
	"us-east": "eastus", "us-east-2": "eastus2", "us-central": "centralus", "us-south-central": "southcentralus", "us-north-central": "northcentralus",
	"us-west": "westus", "us-west-2": "westus2", "us-west-3": "westus3", "canada-central": "canadacentral", "brazil-south": "brazilsouth",
	"europe-west": "westeurope", "europe-north": "northeurope", "united-kingdom-south": "uksouth", "france-central": "francecentral",
	"germany-west-central": "germanywestcentral", "sweden-central": "swedencentral", "switzerland-north": "switzerlandnorth",
	"asia-pacific-east": "eastasia", "asia-pacific-southeast": "southeastasia", "australia-east": "australiaeast",
	"japan-east": "japaneast", "korea-central": "koreacentral", "central-india": "centralindia",
}

var (
	// sizePattern is family, CPUs, features, accelerator and version. It leaves out sizes with constrained CPUs, as Karpenter does.
	sizePattern = regexp.MustCompile(`^([A-Z]+)\d+([a-z]*)(?: ([A-Z]\w+))?(?: v(\d))?$`)
	gpuPattern  = regexp.MustCompile(`^(\d+)[xX] (\w+)`)
)

func azureTable(data string) *table {
	t := &table{
		columns: []string{"cpus", "memory", "arch", "devices", "sku-family", "sku-series", "sku-version", "sku-gpu-count", "sku-gpu-manufacturer", "sku-gpu-name"},
		rows:    map[string]row{}, prices: map[string]map[string]float64{},
	}
	var sizes []azureSize
	check(json.Unmarshal(read(data, "data", "azure-instances.json"), &sizes))
	for _, size := range sizes {
		short := strings.TrimPrefix(size.Name, "Standard ")
		m := sizePattern.FindStringSubmatch(short)
		// Karpenter also skips the smallest and the confidential sizes.
		if m == nil || size.CPUs < 2 || size.MemoryGiB < 3.5 || m[1] == "DC" || m[1] == "EC" || m[1] == "S" {
			continue
		}
		name := "Standard_" + strings.ReplaceAll(short, " ", "_")
		t.rows[name] = size.row(m[1], m[2], m[3], m[4])
		for region, prices := range size.Pricing {
			if azureRegions[region] != "" {
				t.setPrice(azureRegions[region], name, prices.Linux.OnDemand)
			}
		}
	}
	return t
}

func (s azureSize) row(family, features, accelerator, version string) row {
	r := row{"cpus": number(s.CPUs), "memory": strconv.Itoa(int(s.MemoryGiB * 1024)), "arch": "amd64", "sku-family": family[:1], "sku-version": cmp.Or(version, "1")}
	if strings.Contains(features, "p") {
		r["arch"] = "arm64"
	}
	if r["sku-series"] = family + features; version != "" {
		r["sku-series"] += "_v" + version
	}
	switch gpu := gpuPattern.FindStringSubmatch(s.GPU); {
	case s.GPU == "0":
		r["devices"], r["sku-gpu-count"], r["sku-gpu-manufacturer"], r["sku-gpu-name"] = absent, "0", absent, absent
	case gpu != nil && !strings.HasPrefix(gpu[2], "MI") && gpu[2] != "ASIC":
		r["devices"], r["sku-gpu-count"], r["sku-gpu-manufacturer"], r["sku-gpu-name"] = "nvidia.com/gpu="+gpu[1], gpu[1], "nvidia", cmp.Or(accelerator, absent)
	}
	return r
}
