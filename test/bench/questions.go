package main

import (
	"fmt"

	"github.com/karpentermcp/karpenter-mcp/test/bench/synthetic"
)

// series is a tool asked again and again, each time about another object.
type series struct {
	name      string
	oneObject bool
	nth       func(int) question
}

const deployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"new","namespace":"team-00"},"spec":{"replicas":40,
"selector":{"matchLabels":{"app":"new"}},"template":{"metadata":{"labels":{"app":"new"}},"spec":{"containers":[{"name":"main","image":"example.com/new",
"resources":{"requests":{"cpu":"%dm","memory":"2Gi"}}}]}}}}`

func allSeries(c *synthetic.Cluster) []series {
	type arguments = map[string]any
	var all []series
	add := func(tool, variant string, oneObject bool, nth func(int) arguments) {
		all = append(all, series{tool + variant, oneObject, func(i int) question { return question{tool, nth(i)} }})
	}
	for _, tool := range []string{
		"cluster_overview", "show_drift", "explain_disruption", "explain_pending_pods", "list_nodepools", "list_nodeclaims", "explain_nodeclass",
		"audit_config", "show_capacity", "show_history",
	} {
		add(tool, "", false, func(int) arguments { return arguments{} })
	}
	add("preview_change", " of a pool", false, func(i int) arguments {
		return arguments{"kind": "NodePool", "name": c.PoolName(i), "patch": fmt.Sprintf(`{"spec":{"template":{"metadata":{"labels":{"team":"other-%d"}}}}}`, i)}
	})
	add("preview_change", " of a workload", false, func(i int) arguments { return arguments{"manifests": fmt.Sprintf(deployment, 500+i)} })
	add("explain_nodeclaim", "", true, func(i int) arguments { return arguments{"name": c.ClaimName(i * 37)} })
	add("explain_nodepool", "", true, func(i int) arguments { return arguments{"name": c.PoolName(i)} })
	add("explain_nodeclass", " of one", true, func(i int) arguments { return arguments{"name": c.PoolName(i)} })
	add("get_manifest", "", true, func(i int) arguments { return arguments{"kind": "NodeClaim", "name": c.ClaimName(i * 37)} })
	add("explain_disruption", " of a node", true, func(i int) arguments { return arguments{"node": c.ClaimName(i * 37)} })
	add("explain_disruption", " of a workload", true, func(i int) arguments {
		namespace, name := c.Workload(i * 37)
		return arguments{"namespace": namespace, "workload": name}
	})
	add("explain_pending_pods", " of a workload", true, func(i int) arguments {
		namespace, name := c.PendingWorkload(i)
		return arguments{"namespace": namespace, "name": name}
	})
	return all
}
