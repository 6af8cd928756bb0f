package simulate

import (
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

// room is a node's free CPU and memory. They lie side by side, since most nodes are passed over for those alone.
type room struct{ cpu, memory int64 }

var closed = room{-1, -1}

func roomOf(a *catalog.Amounts) room { return room{a[catalog.CPU], a[catalog.Memory]} }

func (l *Load) room() room { return roomOf(&l.Amounts) }

func (r room) holds(wanted room) bool { return r.cpu >= wanted.cpu && r.memory >= wanted.memory }

// roomIndex finds the next of a group's nodes that has some room. A packed pool has long runs without
// any, and it passes those a block at a time.
type roomIndex struct {
	// rooms are at most what is free. They are the view's until own is set.
	rooms []room
	own   bool
	// blocks are by level, and made when a search first needs them.
	blocks [len(blockSizes)][]block
}

// blockSizes are by level. Each is a multiple of the one before.
var blockSizes = [...]int{roomsPerWork, 16 * roomsPerWork}

// block sums up a run of rooms, once a search has passed it in vain. The most CPU and the most memory
// would not do, since a packed node has usually run out of one and has plenty of the other.
type block struct {
	// widest has, for each room of the run, one that holds it. None of them holds another.
	widest []room
	// exact is set while a search that finds nothing could not improve on widest.
	known, exact bool
}

func (b *block) mayHold(wanted room) bool {
	for _, r := range b.widest {
		if r.holds(wanted) {
			return true
		}
	}
	return !b.known
}

func (b *block) add(free room) {
	if !b.mayHold(free) {
		b.widest = append(slices.DeleteFunc(b.widest, free.holds), free)
	}
}

func (x *roomIndex) setRoom(at int, free room) {
	if !x.own {
		x.rooms, x.own = slices.Clone(x.rooms), true
	}
	before := x.rooms[at]
	x.rooms[at] = free
	for level, blocks := range x.blocks {
		if i := at / blockSizes[level]; i < len(blocks) {
			blocks[i].exact = blocks[i].exact && !slices.Contains(blocks[i].widest, before)
			if !before.holds(free) {
				blocks[i].add(free)
			}
		}
	}
}

// nextRoom returns the first place in a range whose node may have some room, or else the range's end. It adds to a count of work.
func (x *roomIndex) nextRoom(from, to int, wanted room, work *int) int {
	// The rest of its own block is as quick to pass as to look up.
	for ; from < to && from%roomsPerWork > 0; from++ {
		if x.rooms[from].holds(wanted) {
			return from
		}
	}
	level := 0
	for level+1 < len(blockSizes) && to-from > blockSizes[level+1] {
		level++
	}
	return x.search(level, from, to, wanted, work)
}

func (x *roomIndex) search(level, from, to int, wanted room, work *int) int {
	if level < 0 {
		for at, free := range x.rooms[from:to] {
			if free.holds(wanted) {
				return from + at
			}
		}
		*work++
		return to
	}
	size := blockSizes[level]
	blocks := x.blocksAt(level)
	for i := from / size; from < to; i, from = i+1, (i+1)*size {
		if !blocks[i].mayHold(wanted) {
			continue
		}
		end := min((i+1)*size, to)
		if at := x.search(level-1, from, end, wanted, work); at < end {
			return at
		}
		// A search of a part says nothing against the block.
		if from == i*size && end == min((i+1)*size, len(x.rooms)) {
			x.sumUp(level, i)
		}
	}
	return to
}

func (x *roomIndex) blocksAt(level int) []block {
	if missing := (len(x.rooms)+blockSizes[level]-1)/blockSizes[level] - len(x.blocks[level]); missing > 0 {
		x.blocks[level] = append(x.blocks[level], make([]block, missing)...)
	}
	return x.blocks[level]
}

func (x *roomIndex) sumUp(level, i int) *block {
	b := &x.blocksAt(level)[i]
	if b.exact {
		return b
	}
	*b = block{widest: b.widest[:0], known: true, exact: true}
	from, to := i*blockSizes[level], min((i+1)*blockSizes[level], len(x.rooms))
	if level == 0 {
		for _, free := range x.rooms[from:to] {
			b.add(free)
		}
		return b
	}
	for size := blockSizes[level-1]; from < to; from += size {
		for _, free := range x.sumUp(level-1, from/size).widest {
			b.add(free)
		}
	}
	return b
}
