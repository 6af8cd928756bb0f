package simulate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
)

// packedRoom has run out of CPU or of memory.
func packedRoom(random *rand.Rand) room {
	if random.IntN(2) == 0 {
		return room{random.Int64N(100), random.Int64N(5000)}
	}
	return room{random.Int64N(5000), random.Int64N(100)}
}

func TestRoomIndexFindsWhatAWalkFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{1, 33, 500, 2000} {
		shared := lo.Times(size, func(int) room { return packedRoom(random) })
		before, x, work := slices.Clone(shared), &roomIndex{rooms: slices.Clip(shared)}, 0
		for range 5000 {
			at := random.IntN(len(x.rooms))
			switch random.IntN(20) {
			case 0:
				x.setRoom(at, room{random.Int64N(300), random.Int64N(300)})
			case 1:
				x.rooms = append(x.rooms, closed)
			default:
				x.setRoom(at, packedRoom(random))
			}
			from, wanted := random.IntN(len(x.rooms)), room{random.Int64N(400), random.Int64N(400)}
			to := from + random.IntN(len(x.rooms)-from+1)
			want := to
			if found := slices.IndexFunc(x.rooms[from:to], func(free room) bool { return free.holds(wanted) }); found >= 0 {
				want = from + found
			}
			require.Equal(t, want, x.nextRoom(from, to, wanted, &work))
		}
		require.Equal(t, before, shared, "the view's rooms stay as they were")
	}
}

func TestAPackedPoolIsWalkedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	x, work := &roomIndex{rooms: lo.Times(5000, func(int) room { return packedRoom(random) })}, 0
	require.Equal(t, 5000, x.nextRoom(0, 5000, room{100, 100}, &work))
	require.Positive(t, work)
	work = 0
	for cpu := range int64(100) {
		require.Equal(t, 5000, x.nextRoom(0, 5000, room{100 + cpu, 200 - cpu}, &work))
	}
	require.Zero(t, work)
}
