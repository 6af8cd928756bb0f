package state

// ID is the same for equal needs, also where they are not one pointer, as those of [NewTemplate] are not.
func (n *Needs) ID() [32]byte { return n.id }
