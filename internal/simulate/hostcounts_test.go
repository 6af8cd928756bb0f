package simulate

import (
	"math/rand/v2"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
)

func TestHostCountsEqualThoseOfAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Planned claims have small numbers, and nodes a digest.
	hosts := lo.Times(2000, func(i int) hostID { return lo.Ternary(i%10 == 0, hostID(i+1), hostID(random.Uint64())) })
	counts, want := hostCounts{}, map[hostID]int{}
	for range 5000 {
		changed, asked, more := hosts[random.IntN(len(hosts))], hosts[random.IntN(len(hosts))], 1-2*random.IntN(2)
		counts.add(changed, more)
		want[changed] += more
		require.Equal(t, []int{want[changed], want[asked]}, []int{counts.on(changed), counts.on(asked)})
	}
}
