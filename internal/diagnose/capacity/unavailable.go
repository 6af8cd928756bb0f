package capacity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Shortage is the allowed instance types that the controller's metrics mark as not to be had in one place.
type Shortage struct {
	Zone, CapacityType string
	Types              []string
}

// Shortages reports false when no metrics say which offerings are available.
func Shortages(v *diagnose.View, pools []*karpenter.Pool) (shortages []Shortage, known bool) {
	type place struct {
		catalog            *catalog.Catalog
		zone, capacityType string
	}
	allowedIn := map[place]*catalog.Set{}
	for _, pool := range pools {
		if !v.Catalog(pool.Template.Class).HasOfferings() {
			continue
		}
		known = true
		allowed := scheduling.Allowed(v, pool)
		for _, zone := range allowed.Zones {
			for _, capacityType := range allowed.CapacityTypes {
				at := place{allowed.Catalog, zone, capacityType}
				if allowedIn[at] == nil {
					allowedIn[at] = &catalog.Set{}
				}
				allowedIn[at].Join(&allowed.Set)
			}
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(allowedIn), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.zone, b.zone), cmp.Compare(a.capacityType, b.capacityType), cmp.Compare(a.catalog.Provider.Group, b.catalog.Provider.Group))
	}) {
		// Every type without a reservation has an unavailable reserved row.
		if types := allowedIn[at]; at.capacityType != catalog.Reserved {
			if types.Keep(at.catalog.Unavailable(at.zone, at.capacityType)); !types.Empty() {
				shortages = append(shortages, Shortage{at.zone, at.capacityType, at.catalog.Names(types)})
			}
		}
	}
	return shortages, known
}
