package state

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Event is a Kubernetes event. Any of its fields may be empty.
type Event struct {
	// Kind, Namespace, Name and UID are of the object that it is about.
	Kind, Namespace, Name, UID string
	Reason                     string
	// Message is free text: quote it.
	Message string
	// Source is the component that reported it, such as "karpenter" or "default-scheduler".
	Source string
	// Host is the node of the kubelet that reported it.
	Host        string
	Warning     bool
	Count       int32
	First, Last time.Time

	key string
}

// Ref names the object that the event is about, as a finding's subject.
func (e *Event) Ref() string { return e.Kind + "/" + key(e.Namespace, e.Name) }

// ID is the event's own namespace and name, which stay the same when it repeats.
func (e *Event) ID() string { return e.key }

// maxEventMessage bounds what a tenant's event can cost us.
const maxEventMessage = 4096

func reduceEvent(source *corev1.Event) *Event {
	about := source.InvolvedObject
	event := &Event{
		Kind: word(about.Kind), Namespace: word(about.Namespace), Name: about.Name, UID: string(about.UID),
		Reason: word(source.Reason), Message: word(source.Message[:min(len(source.Message), maxEventMessage)]),
		Source: word(cmp.Or(source.ReportingController, source.Source.Component)), Warning: source.Type == corev1.EventTypeWarning,
		Host: word(source.Source.Host), Count: max(source.Count, 1), key: key(source.Namespace, source.Name),
		First: cmp.Or(source.FirstTimestamp.UTC(), source.EventTime.UTC(), source.LastTimestamp.UTC(), source.CreationTimestamp.UTC()),
	}
	event.Last = cmp.Or(source.LastTimestamp.UTC(), event.First)
	if series := source.Series; series != nil {
		event.Count = max(event.Count, series.Count)
		if series.LastObservedTime.After(event.Last) {
			event.Last = series.LastObservedTime.UTC()
		}
	}
	// An event is named after its object, followed by a dot and a number.
	if dot := strings.LastIndexByte(source.Name, '.'); event.Name == "" && dot > 0 {
		event.Name = source.Name[:dot]
	}
	return event
}

func compareEvents(a, b *Event) int { return strings.Compare(a.key, b.key) }

func compareEventsInTime(a, b *Event) int {
	return cmp.Or(a.Last.Compare(b.Last), strings.Compare(a.key, b.key))
}

func compareEventsByObject(a, b *Event) int {
	switch {
	case a.Kind != b.Kind:
		return strings.Compare(a.Kind, b.Kind)
	case a.Namespace != b.Namespace:
		return strings.Compare(a.Namespace, b.Namespace)
	case a.Name != b.Name:
		return strings.Compare(a.Name, b.Name)
	}
	return compareEventsInTime(a, b)
}

func compareEventsByReason(a, b *Event) int {
	if order := strings.Compare(a.Reason, b.Reason); order != 0 {
		return order
	}
	return compareEventsInTime(a, b)
}

func (t *tables) writeEvent(u update) (before, after *Event) {
	after, _ = u.value.(*Event)
	if after == nil {
		before, _ = t.events.rows.Delete(&Event{key: u.key()})
	} else {
		before, _ = t.events.rows.Set(after)
	}
	for _, events := range []index[*Event]{t.eventsByObject, t.eventsByReason} {
		if before != nil {
			events.rows.Delete(before)
		}
		if after != nil {
			events.rows.Set(after)
		}
	}
	if before != nil && before.nominates() {
		t.nominations.rows.Delete(before)
	}
	if after != nil && after.nominates() {
		t.nominations.rows.Set(after)
	}
	if before.ofLaunch() || after.ofLaunch() {
		t.revise(Launches)
	}
	return before, after
}

func (e *Event) ofLaunch() bool {
	return e != nil && (e.Reason == karpenter.ConditionLaunched || e.Reason == karpenter.ConditionRegistered)
}

// EventsAbout returns an object's events, oldest first. They may be of an earlier object of the same name.
func (c *Cluster) EventsAbout(kind, namespace, name string) []*Event {
	return slices.Collect(c.eventsByObject.from(&Event{Kind: kind, Namespace: namespace, Name: name}, func(e *Event) bool {
		return e.Kind == kind && e.Namespace == namespace && e.Name == name
	}))
}

// Nominated is the reason of Karpenter's event that says where it expects a pod to run.
const Nominated = "Nominated"

func (e *Event) nominates() bool { return e.Reason == Nominated && e.Kind == "Pod" }

// Nominations yields those of a namespace's pods from one name to another: by pod, and oldest first.
func (c *Cluster) Nominations(namespace, firstPod, lastPod string) iter.Seq[*Event] {
	return c.nominations.from(&Event{Kind: "Pod", Namespace: namespace, Name: firstPod}, func(e *Event) bool { return e.Namespace == namespace && e.Name <= lastPod })
}

// EventsWithReason returns the events of a reason that last occurred at or after a time, oldest first.
func (c *Cluster) EventsWithReason(reason string, since time.Time) []*Event {
	return slices.Collect(c.eventsByReason.from(&Event{Reason: reason, Last: since}, func(e *Event) bool { return e.Reason == reason }))
}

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

// BecameTrue reports that the event of a condition's transition is of one to True.
func (e *Event) BecameTrue() bool { return strings.Contains(e.Message, "-> True") }
