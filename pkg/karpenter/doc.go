// Package karpenter turns Karpenter's objects into one typed model, whatever their API generation
// (v1, v1beta1, or v1alpha5 with its Provisioners and Machines) and whatever their cloud provider,
// and relates them to each other.
//
// The package does no I/O and reads no clock. Its constructors never fail: a field that cannot be
// read keeps its zero value and is named in [Object.Problems], so one bad field never loses an object.
// The model may share memory with its input, and neither should be changed afterwards.
package karpenter
