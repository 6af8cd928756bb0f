package simulate

import (
	"hash/maphash"
	"math/bits"
)

// hostID stands for the name of a node or a planned claim, which is slower to look up.
type hostID uint64

// noHost has no pods: it stands for a claim that is yet to be planned, and for a node that is gone.
const noHost hostID = 0

func hostIDOf(name string) hostID { return hostID(maphash.String(seed, name)) }

// hostCounts has the pods on each host. Settling visits thousands of these in turn, and a map
// would cost it four reads from memory where this table costs one.
type hostCounts struct {
	// slots are a power of two. A host has the first, from its ID on, that no other had taken.
	slots []hostCount
	taken int
	// seen has a bit for each host. Most nodes have none of a workload's pods, which that tells without a visit to the slots.
	seen [8]uint64
}

type hostCount struct {
	host  hostID
	count int
}

func (h *hostCounts) bit(host hostID) (word *uint64, mask uint64) {
	return &h.seen[host>>32/64%hostID(len(h.seen))], 1 << (host >> 32 % 64)
}

func (h *hostCounts) slot(host hostID) *hostCount {
	for at := host; ; at++ {
		if s := &h.slots[at&hostID(len(h.slots)-1)]; s.host == host || s.host == noHost {
			return s
		}
	}
}

func (h *hostCounts) on(host hostID) int {
	if word, mask := h.bit(host); *word&mask == 0 {
		return 0
	}
	return h.slot(host).count
}

func (h *hostCounts) add(host hostID, more int) {
	if host == noHost {
		return
	}
	h.expect(1)
	s := h.slot(host)
	if s.count += more; s.host == noHost {
		word, mask := h.bit(host)
		s.host, *word, h.taken = host, *word|mask, h.taken+1
	}
}

// expect makes room for so many more hosts. A quarter of the slots stays free, which keeps searches short.
func (h *hostCounts) expect(more int) {
	needed := (h.taken + more) * 4 / 3
	if needed < len(h.slots) {
		return
	}
	earlier := h.slots
	*h = hostCounts{slots: make([]hostCount, 1<<bits.Len(uint(needed)))}
	for _, s := range earlier {
		if s.count != 0 {
			h.add(s.host, s.count)
		}
	}
}
