// Package scenarios puts faults into clusters run by real Karpenter, and checks
// what the built binary says about them. It has only tests; see docs/lab.md.
package scenarios
