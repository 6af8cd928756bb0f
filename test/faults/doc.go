// Package faults tests that answers stay truthful, and that nothing leaks, while a real API server
// and the way to it are broken.
package faults
