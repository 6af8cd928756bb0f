package history

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// maxChanges bounds one edit.
const maxChanges = 50

func (r *Recorder) observeEdit(role karpenter.Kind, object *karpenter.Object, change state.Change) {
	// The object's own time counts where it has one: after a loss of contact, changes arrive late.
	add := func(action Action, uid string, by writer, changes []Change) {
		edit := Edit{
			At: r.clock(), Action: action, Role: role, Kind: object.Type.Kind, Name: object.Name, UID: uid,
			Manager: by.manager, Changes: slices.Clone(changes[:min(len(changes), maxChanges)]),
		}
		if !by.at.IsZero() && by.at.Before(edit.At) {
			edit.At = by.at.UTC()
		}
		r.record.Edits = keep(r, r.record.Edits, edit, maxEdits, func(e Edit) time.Time { return e.At })
	}
	before, after := change.OldManifest, change.NewManifest
	if before != nil && (after == nil || after.GetUID() != before.GetUID()) {
		if before.GetDeletionTimestamp() == nil {
			add(Removed, string(before.GetUID()), writer{}, nil)
		}
		before = nil
	}
	switch {
	case after == nil:
	case before == nil:
		add(Created, object.UID, writer{writerOf(nil, after.GetManagedFields(), nil).manager, object.Created}, nil)
	default:
		if changes := Diff(before, after); len(changes) > 0 {
			add(Edited, object.UID, writerOf(before.GetManagedFields(), after.GetManagedFields(), changes), changes)
		}
		if changes := resolvedChanges(sides[karpenter.Class](change)); len(changes) > 0 {
			add(Resolved, object.UID, writer{}, changes)
		}
		if object.Terminating() && before.GetDeletionTimestamp() == nil {
			add(Removed, object.UID, writer{at: object.Deleted}, nil)
		}
	}
}

// writer is who made an edit and when, as far as the object shows.
type writer struct {
	manager string
	at      time.Time
}

// writerOf returns the one owner of some spec whose time has moved. That time has whole seconds, so
// where none has moved it is the one owner of a changed field.
func writerOf(before, after []metav1.ManagedFieldsEntry, changes []Change) writer {
	var moved, owners []writer
	for _, entry := range after {
		if !OwnsSpec(entry) {
			continue
		}
		if !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == entry.Manager && old.Operation == entry.Operation && old.Subresource == "" && old.Time.Equal(entry.Time)
		}) {
			moved = append(moved, writer{entry.Manager, lo.FromPtr(entry.Time).Time})
		}
		if slices.ContainsFunc(changes, func(c Change) bool { return c.New != "" && owns(entry, c) }) {
			owners = append(owners, writer{manager: entry.Manager})
		}
	}
	for _, candidates := range [][]writer{moved, owners} {
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	return writer{}
}

// OwnsSpec reports whether a manager has written to its object's spec.
func OwnsSpec(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && entry.FieldsV1 != nil && strings.Contains(string(entry.FieldsV1.Raw), `"f:spec"`)
}

func owns(entry metav1.ManagedFieldsEntry, change Change) bool {
	fields := string(entry.FieldsV1.Raw)
	path, _, _ := strings.Cut(change.Path, "[")
	for name := range strings.SplitSeq(path, ".") {
		var found bool
		if _, fields, found = strings.Cut(fields, `"f:`+name+`"`); !found {
			return false
		}
	}
	return true
}

// The paths of the changes of a [Resolved] edit. Old lists the IDs that no longer match, and New those that now do.
const (
	PathImages         = "status.images"
	PathSubnets        = "status.subnets"
	PathSecurityGroups = "status.securityGroups"
)

func resolvedChanges(before, after *karpenter.Class) []Change {
	if before == nil || after == nil {
		return nil
	}
	// The first status of a new class changes nothing.
	if len(before.Images)+len(before.Subnets)+len(before.SecurityGroups) == 0 {
		return nil
	}
	return slices.Concat(
		changedIDs(PathImages, before.Images, after.Images, func(image karpenter.Image) string { return image.ID }),
		changedIDs(PathSubnets, before.Subnets, after.Subnets, func(subnet karpenter.Subnet) string { return subnet.ID }),
		changedIDs(PathSecurityGroups, before.SecurityGroups, after.SecurityGroups, func(group karpenter.SecurityGroup) string { return group.ID }),
	)
}

func changedIDs[T any](path string, before, after []T, id func(T) string) []Change {
	only := func(these, others []T) string {
		var ids []string
		for _, this := range these {
			if !slices.ContainsFunc(others, func(other T) bool { return id(other) == id(this) }) {
				ids = append(ids, id(this))
			}
		}
		slices.Sort(ids)
		return text.Cap(strings.Join(slices.Compact(ids), ", "), maxValue)
	}
	if change := (Change{Path: path, Old: only(before, after), New: only(after, before)}); change.Old != change.New {
		return []Change{change}
	}
	return nil
}
