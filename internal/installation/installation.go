// Package installation finds Karpenter's controller among pods, and reads its settings.
package installation

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServiceVariable is set on the controller by every chart.
const ServiceVariable = "KARPENTER_SERVICE"

// Container returns the container of a pod or pod template that runs Karpenter, or nil.
// It knows the controller by what every chart sets, by its image, or by its label, so the release
// may have any name and namespace.
func Container(meta *metav1.ObjectMeta, spec *corev1.PodSpec) *corev1.Container {
	for _, owner := range meta.OwnerReferences {
		if owner.Kind == "Job" { // the chart's hooks carry the controller's labels
			return nil
		}
	}
	for i := range spec.Containers {
		if container := &spec.Containers[i]; runsKarpenter(container) {
			return container
		}
	}
	if meta.Labels["app.kubernetes.io/name"] != "karpenter" {
		return nil
	}
	for i := range spec.Containers {
		if container := &spec.Containers[i]; container.Name == "controller" || len(spec.Containers) == 1 {
			return container
		}
	}
	return nil
}

func runsKarpenter(container *corev1.Container) bool {
	for i := range container.Env {
		if container.Env[i].Name == ServiceVariable {
			return true
		}
	}
	if !strings.Contains(container.Image, "karpenter") {
		return false
	}
	image, _, _ := strings.Cut(container.Image, "@")
	folder, name := path.Split(image)
	name, _, _ = strings.Cut(name, ":")
	return name == "karpenter" || name == "karpenter-controller" || strings.HasPrefix(name, "karpenter-provider-") ||
		name == "controller" && strings.HasPrefix(path.Base(folder), "karpenter")
}

// Setting returns a setting of the controller by its variable's name, such as
// FEATURE_GATES. A flag wins over the variable, as it does in Karpenter. It reports false when the
// setting is absent or comes from a reference.
func Setting(container *corev1.Container, name string) (value string, ok bool) {
	for _, variable := range container.Env {
		if variable.Name == name {
			value, ok = variable.Value, variable.ValueFrom == nil
		}
	}
	flag := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	for i, arg := range container.Args {
		given, inline, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case given != flag || !strings.HasPrefix(arg, "-"):
		case hasValue:
			value, ok = inline, true
		case i+1 < len(container.Args) && !strings.HasPrefix(container.Args[i+1], "-"):
			value, ok = container.Args[i+1], true
		default:
			value, ok = "true", true
		}
	}
	return value, ok
}
