package state

import "time"

// OldestEvent is how far back the events reach: the earliest time at which one last occurred.
func (c *Cluster) OldestEvent() (oldest time.Time) {
	// The first event of each reason is its oldest.
	for pivot, more := (&Event{}), true; more; {
		more = false
		c.eventsByReason.rows.Ascend(pivot, func(event *Event) bool {
			if !event.Last.IsZero() && (oldest.IsZero() || event.Last.Before(oldest)) {
				oldest = event.Last
			}
			pivot, more = &Event{Reason: event.Reason + separator}, true
			return false
		})
	}
	return oldest
}
