package redact

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/karpentermcp/karpenter-mcp/internal/installation"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Object redacts an object of any kind that the server reads. Only pools and classes keep their
// managedFields, which say who edited them.
func Object(object runtime.Object) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		Manifest(custom.Object)
		if kind := karpenter.KindOf(custom.GroupVersionKind().GroupKind()); kind == karpenter.KindNodeClaim || kind == karpenter.KindNodeOverlay {
			unstructured.RemoveNestedField(custom.Object, "metadata", "managedFields")
		}
		return
	}
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		maps.DeleteFunc(meta.GetAnnotations(), embedsManifest)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		podStatus(&object.Status, pod(&object.ObjectMeta, &object.Spec))
	case *appsv1.Deployment:
		pod(&object.Spec.Template.ObjectMeta, &object.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		pod(&object.Spec.Template.ObjectMeta, &object.Spec.Template.Spec)
	case *corev1.Event:
		object.Message = Text(object.Message)
	case *corev1.Node:
		object.Status.Images = nil
	case *corev1.PersistentVolume:
		persistentVolume(&object.Spec)
	case *storagev1.StorageClass:
		object.Parameters, object.MountOptions = nil, nil
	case *storagev1.VolumeAttachment:
		object.Status.AttachmentMetadata = nil
		if inline := object.Spec.Source.InlineVolumeSpec; inline != nil {
			persistentVolume(inline)
		}
	}
}

// pod returns the name of the controller's container, if this is the controller.
func pod(meta *metav1.ObjectMeta, spec *corev1.PodSpec) (controllerName string) {
	// Agents are configured through pod annotations, passwords and all.
	maps.DeleteFunc(meta.Annotations, func(name, value string) bool { return structured(value) || embedsManifest(name, value) })
	controller := installation.Container(meta, spec)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			container := &containers[i]
			if container == controller {
				controllerName = container.Name
				container.Args = knownFlags(slices.Concat(container.Command, container.Args))
				container.Env = slices.DeleteFunc(container.Env, func(v corev1.EnvVar) bool { return !knownSettings[v.Name] })
			} else {
				container.Args, container.Env, container.EnvFrom = nil, nil, nil
			}
			container.Command, container.Lifecycle = nil, nil
			container.LivenessProbe, container.ReadinessProbe, container.StartupProbe = nil, nil, nil
		}
	}
	spec.EphemeralContainers = nil
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		volume.GitRepo, volume.FlexVolume = nil, nil
		if volume.CSI != nil {
			volume.CSI.VolumeAttributes = nil
		}
	}
	return controllerName
}

// podStatus drops container messages, which quote commands and the last lines of output.
func podStatus(status *corev1.PodStatus, controllerName string) {
	status.EphemeralContainerStatuses = nil
	for _, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range containers {
			container := &containers[i]
			for _, state := range []*corev1.ContainerState{&container.State, &container.LastTerminationState} {
				if state.Terminated != nil {
					state.Terminated.Message = ""
				}
				if state.Waiting != nil && (container.Name != controllerName || !strings.Contains(state.Waiting.Reason, "Image")) {
					state.Waiting.Message = ""
				}
			}
		}
	}
}

func persistentVolume(spec *corev1.PersistentVolumeSpec) {
	spec.MountOptions, spec.FlexVolume = nil, nil
	if spec.CSI != nil {
		spec.CSI.VolumeAttributes = nil
	}
}
