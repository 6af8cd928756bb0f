package main

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type ec2Type struct {
	Name      string  `json:"instance_type"`
	CPUs      any     `json:"vCPU"`
	MemoryGiB float64 `json:"memory"`
	Arch      []string
	Processor string  `json:"physical_processor"`
	GPUs      float64 `json:"GPU"`
	GPUModel  string  `json:"GPU_model"`
	Storage   *struct {
		Devices, Size float64
		NVMe          bool `json:"nvme_ssd"`
	}
	Pricing map[string]struct {
		Linux struct{ OnDemand json.Number }
	}
}

var (
	gpuColumns         = []string{"instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory"}
	acceleratorColumns = []string{"instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count"}
)

// awsTable takes its list of types from the provider, which is the newer source, and describes them from the data module.
func awsTable(data, provider string) *table {
	t := &table{
		columns: slices.Concat([]string{"cpus", "memory", "arch", "interfaces", "addresses", "branches", "disk", "devices",
			"instance-hypervisor", "instance-network-bandwidth", "instance-cpu-manufacturer", "instance-local-nvme"}, gpuColumns, acceleratorColumns),
		rows: map[string]row{}, prices: map[string]map[string]float64{},
	}
	addNetworks(t, provider)
	var described []ec2Type
	check(json.Unmarshal(read(data, "data", "instances.json"), &described))
	for _, e := range described {
		if r := t.rows[e.Name]; r != nil {
			e.describe(r)
			e.addPrices(t)
		}
	}
	for name, r := range t.rows {
		if r["arch"] == "" {
			describeByName(name, r)
		}
	}
	for _, m := range pricePattern.FindAllStringSubmatch(string(read(provider, "pkg/providers/pricing/zz_generated.pricing_aws.go")), -1) {
		price, err := strconv.ParseFloat(m[2], 64)
		check(err)
		t.setPrice("us-east-1", m[1], price)
	}
	return t
}

var (
	limitsPattern = regexp.MustCompile(`(?s)\n\t"([\w.-]+)": \{.*?IPv4PerInterface: +(\d+),\s+IsTrunkingCompatible: +(\w+),\s+BranchInterface: +(\d+),` +
		`\s+DefaultNetworkCardIndex: 0,.*?MaximumNetworkInterfaces: +(\d+),.*?Hypervisor: +"(\w*)"`)
	pricePattern = regexp.MustCompile(`"([\w-]+\.[\w-]+)": +([\d.]+),`)
	// regionPattern leaves out local and wavelength zones.
	regionPattern = regexp.MustCompile(`^[a-z]{2}(-gov)?-[a-z]+-\d$`)
	namePattern   = regexp.MustCompile(`^([a-z]+)\d+([a-z]*)[\w-]*\.(\d*)(\w+)`)
)

func addNetworks(t *table, provider string) {
	const folder = "pkg/providers/instancetype"
	for _, m := range limitsPattern.FindAllStringSubmatch(string(read(provider, folder, "zz_generated.vpclimits.go")), -1) {
		if strings.HasPrefix(m[1], "mac") {
			continue // Karpenter asks EC2 only for x86_64 and arm64.
		}
		r := row{"addresses": m[2], "branches": "0", "interfaces": m[5], "instance-hypervisor": m[6], "instance-network-bandwidth": absent}
		if m[3] == "true" {
			r["branches"] = m[4]
		}
		t.rows[m[1]] = r
	}
	for _, m := range pricePattern.FindAllStringSubmatch(string(read(provider, folder, "zz_generated.bandwidth.go")), -1) {
		if r := t.rows[m[1]]; r != nil {
			r["instance-network-bandwidth"] = m[2]
		}
	}
}

func (e ec2Type) describe(r row) {
	if cpus, known := e.CPUs.(float64); known {
		r["cpus"], r["memory"] = number(cpus), strconv.Itoa(int(e.MemoryGiB*1024))
	}
	r["arch"] = "amd64"
	if slices.Contains(e.Arch, "arm64") {
		r["arch"] = "arm64"
	}
	for _, maker := range []string{"Intel", "AMD", "AWS"} {
		if strings.Contains(e.Processor, maker) {
			r["instance-cpu-manufacturer"] = strings.ToLower(maker)
		}
	}
	r["disk"], r["instance-local-nvme"] = "0", absent
	if e.Storage != nil {
		if r["disk"] = number(e.Storage.Devices * e.Storage.Size); e.Storage.NVMe {
			r["instance-local-nvme"] = r["disk"]
		}
	}
	e.describeDevices(r)
}

// neuronChips are by family, since the data module calls every one of them Inferentia.
var neuronChips = map[string]struct {
	name  string
	cores float64
}{"inf1": {"inferentia", 4}, "inf2": {"inferentia2", 2}, "trn1": {"trainium", 2}, "trn1n": {"trainium", 2}, "trn2": {"trainium2", 8}}

func (e ec2Type) describeDevices(r row) {
	withoutDevices(r)
	family, _, _ := strings.Cut(e.Name, ".")
	count := number(e.GPUs)
	gpu := func(resource, maker, name string) {
		r["devices"], r["instance-gpu-manufacturer"], r["instance-gpu-name"], r["instance-gpu-count"] = resource+"="+count, maker, name, count
		delete(r, "instance-gpu-memory") // EC2 reports less than the nominal size.
	}
	maker, model, _ := strings.Cut(strings.ToLower(e.GPUModel), " ")
	model = strings.NewReplacer("tesla ", "", "grid ", "", " tensor core", "", " ", "-").Replace(model)
	switch chip, neuron := neuronChips[family]; {
	case e.GPUs == 0:
	case neuron:
		r["devices"] = "aws.amazon.com/neuron=" + count + ",aws.amazon.com/neuroncore=" + number(e.GPUs*chip.cores)
		r["instance-accelerator-name"], r["instance-accelerator-manufacturer"], r["instance-accelerator-count"] = chip.name, "aws", count
	case maker == "nvidia" || maker == "amd":
		gpu(maker+".com/gpu", maker, model)
	case family == "dl1":
		gpu("habana.ai/gaudi", "habana", "")
	default:
		delete(r, "devices")
	}
}

func withoutDevices(r row) {
	for _, column := range slices.Concat([]string{"devices"}, gpuColumns, acceleratorColumns) {
		r[column] = absent
	}
}

func (e ec2Type) addPrices(t *table) {
	for region, prices := range e.Pricing {
		if price, err := prices.Linux.OnDemand.Float64(); err == nil && regionPattern.MatchString(region) {
			t.setPrice(region, e.Name, price)
		}
	}
}

// describeByName fills in what EC2's naming scheme fixes for a type newer than the data module.
func describeByName(name string, r row) {
	m := namePattern.FindStringSubmatch(name)
	if m == nil {
		return
	}
	category, options, multiple, size := m[1], m[2], m[3], m[4]
	if !slices.Contains([]string{"c", "m", "r", "x", "i", "t", "hpc"}, category) {
		return
	}
	withoutDevices(r)
	r["arch"] = "amd64"
	if options != "" {
		r["instance-cpu-manufacturer"] = map[byte]string{'g': "aws", 'a': "amd", 'i': "intel"}[options[0]]
	}
	if strings.HasPrefix(options, "g") {
		r["arch"] = "arm64"
	}
	gibPerCPU := map[string]int{"c": 2, "m": 4, "r": 8}[category]
	if gibPerCPU == 0 {
		return
	}
	if !strings.Contains(options, "d") {
		r["disk"], r["instance-local-nvme"] = "0", absent
	}
	times, err := strconv.Atoi(cmp.Or(multiple, "1"))
	check(err)
	if cpus := times * map[string]int{"medium": 1, "large": 2, "xlarge": 4}[size]; cpus > 0 {
		r["cpus"], r["memory"] = strconv.Itoa(cpus), strconv.Itoa(cpus*gibPerCPU*1024)
	}
}
