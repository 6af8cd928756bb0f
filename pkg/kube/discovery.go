package kube

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// served is the part of a cluster's API that belongs to Karpenter and its provider.
type served struct {
	kinds  map[schema.GroupKind][]resource // best version first
	failed map[string]error                // groups that could not be asked
}

// listGroups is cheap, and never fails for one broken group, so it also serves as the probe.
func (c *client) listGroups(ctx context.Context) ([]metav1.APIGroup, error) {
	var list metav1.APIGroupList
	err := c.getJSON(ctx, "/apis", &list)
	if err == nil && len(list.Groups) == 0 {
		err = errNotKubernetes
	}
	return list.Groups, err
}

// discover asks only the groups that could matter, so that an unrelated one cannot slow or fail it.
func (c *client) discover(ctx context.Context, groups []metav1.APIGroup, named map[schema.GroupKind]bool) served {
	found := served{kinds: map[schema.GroupKind][]resource{}, failed: map[string]error{}}
	likely := func(group string) bool {
		for kind := range named {
			if kind.Group == group {
				return true
			}
		}
		return strings.Contains(group, "karpenter") || group == "eks.amazonaws.com"
	}
	c.discoverGroups(ctx, groups, likely, named, found)
	for kind := range named {
		if kind.Group == "" && kind.Kind != "" && !found.has(kind) { // a reference without a group
			others := served{kinds: found.kinds, failed: map[string]error{}}
			c.discoverGroups(ctx, groups, func(group string) bool { return !likely(group) && mayHoldClasses(group) }, named, others)
			break
		}
	}
	for _, versions := range found.kinds {
		slices.SortFunc(versions, func(a, b resource) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	}
	return found
}

func (c *client) discoverGroups(ctx context.Context, groups []metav1.APIGroup, wanted func(string) bool, named map[schema.GroupKind]bool, found served) {
	var mu sync.Mutex
	var requests errgroup.Group
	requests.SetLimit(16)
	for _, group := range groups {
		if !wanted(group.Name) {
			continue
		}
		for _, v := range group.Versions {
			requests.Go(func() error {
				var list metav1.APIResourceList
				err := c.getJSON(ctx, "/apis/"+v.GroupVersion, &list)
				mu.Lock()
				defer mu.Unlock()
				if err != nil && statusCode(err) != http.StatusNotFound {
					found.failed[group.Name] = err
				}
				for _, r := range list.APIResources {
					found.add(schema.GroupVersionKind{Group: group.Name, Version: v.Version, Kind: r.Kind}, r, named)
				}
				return nil
			})
		}
	}
	_ = requests.Wait()
}

func (s served) add(kind schema.GroupVersionKind, r metav1.APIResource, named map[schema.GroupKind]bool) {
	role := karpenter.KindOf(kind.GroupKind())
	if isClassKind(kind.GroupKind(), named) {
		role = karpenter.KindNodeClass
	}
	// A reference is a user's text: it must not be able to point us at just any kind.
	if role != "" && mayHoldClasses(kind.Group) && !r.Namespaced && !strings.Contains(r.Name, "/") {
		s.kinds[kind.GroupKind()] = append(s.kinds[kind.GroupKind()], resource{GroupVersionKind: kind, plural: r.Name, role: role})
	}
}

// has reports whether a reference, which may lack its group or kind, names a class that is served.
func (s served) has(ref schema.GroupKind) bool {
	for kind, versions := range s.kinds {
		if versions[0].role == karpenter.KindNodeClass && (ref.Kind == "" || ref.Kind == kind.Kind) && (ref.Group == "" || ref.Group == kind.Group) {
			return true
		}
	}
	return false
}

func (s served) hasRole(role karpenter.Kind) bool {
	for _, versions := range s.kinds {
		if versions[0].role == role {
			return true
		}
	}
	return false
}

// complete reports whether nothing is missing that may be in the middle of being installed.
func (s served) complete(named map[schema.GroupKind]bool) bool {
	for ref := range named {
		if !s.has(ref) {
			return false
		}
	}
	return len(s.failed) == 0 && s.hasRole(karpenter.KindNodePool) && s.hasRole(karpenter.KindNodeClaim)
}
