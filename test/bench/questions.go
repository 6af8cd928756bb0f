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

const daemonSet = `{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"name":"agent","namespace":"team-00"},"spec":{
"selector":{"matchLabels":{"app":"agent"}},"template":{"metadata":{"labels":{"app":"agent"}},"spec":{"containers":[{"name":"main","image":"example.com/agent",
"resources":{"requests":{"cpu":"%dm","memory":"128Mi"}}}]}}}}`

type arguments = map[string]any

func poolPatch(c *synthetic.Cluster, p int, patch string, values ...any) arguments {
	return arguments{"kind": "NodePool", "name": c.PoolName(p), "patch": fmt.Sprintf(patch, values...)}
}

// settlingSeries are the questions that play the fleet out, with the change and without.
func settlingSeries(c *synthetic.Cluster, shape synthetic.Shape) []series {
	preview := func(of string, nth func(int) arguments) series {
		return series{"preview_change of " + of, false, func(i int) question { return question{"preview_change", nth(i)} }}
	}
	deletion := preview("a deletion", func(i int) arguments { return arguments{"delete": []any{"NodePool/" + c.PoolName(i)}} })
	agent := preview("a DaemonSet", func(i int) arguments { return arguments{"manifests": fmt.Sprintf(daemonSet, 100+i%10)} })
	switch shape {
	case synthetic.Loose:
		return []series{
			preview("an open budget", func(int) arguments { return poolPatch(c, 0, `{"spec":{"disruption":{"budgets":[{"nodes":"10%%"}]}}}`) }),
			preview("all drifting", func(i int) arguments {
				return poolPatch(c, 0, `{"spec":{"disruption":{"consolidateAfter":"Never","budgets":[{"nodes":"10%%"}]},"template":{"metadata":{"labels":{"round":"r%d"}}}}}`, i)
			}),
		}
	case synthetic.Troubled:
		return []series{
			preview("a pool", func(i int) arguments {
				return poolPatch(c, i, `{"spec":{"template":{"metadata":{"labels":{"team":"other-%d"}}}}}`, i)
			}),
			preview("a workload", func(i int) arguments { return arguments{"manifests": fmt.Sprintf(deployment, 500+i%10)} }),
			agent,
			deletion,
		}
	default:
		return []series{deletion, agent}
	}
}

var savingsSeries = series{"find_savings", false, func(int) question { return question{"find_savings", arguments{}} }}

// allSeries are the questions that settle nothing.
func allSeries(c *synthetic.Cluster) []series {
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
	add("preview_change", " of an annotation", false, func(i int) arguments {
		return poolPatch(c, i, `{"metadata":{"annotations":{"owner":"team-%d"}}}`, i)
	})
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
