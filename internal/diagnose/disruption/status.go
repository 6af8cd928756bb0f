package disruption

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Status is where one host stands.
type Status struct {
	*simulate.Candidate
	// Pool is nil for a host that no pool's rules apply to.
	Pool *karpenter.Pool
	// ForCost is its way to consolidation, as empty or underutilized. ForDrift is its way to
	// replacement, and is filled in as far as is cheap for a host that has not drifted.
	ForCost, ForDrift Track
	// Move is what consolidation would do with it; nil if that was not simulated.
	Move *Move

	// expired is set where expiry waits, as before release 1.0, and so takes the same way as drift.
	expired    bool
	exemptions simulate.Exemptions
}

// Track is what stands between a host and its disruption for one reason.
type Track struct {
	// From is when the last of the blockers that have an end ends.
	From     time.Time
	Blockers Codes
	// Held is set by a blocker with no known end, and Off by a setting that rules the reason out.
	Held, Off bool
	// Unknown is set when there may be a blocker that was not looked for.
	Unknown bool
}

// Codes is a set of disruption codes.
type Codes uint8

var codeOrder = []finding.Code{
	finding.DisruptionPolicy, finding.DisruptionBudget, finding.DisruptionDoNotDisrupt, finding.DisruptionPDB,
	finding.DisruptionMultiplePDBs, finding.DisruptionPodsCannotMove, finding.DisruptionSpotToSpot, finding.DisruptionNoCheaperNode,
}

func codesOf(code finding.Code) Codes { return 1 << slices.Index(codeOrder, code) }

// List returns the codes in a fixed order.
func (c Codes) List() []string {
	var codes []string
	for i, code := range codeOrder {
		if c&(1<<i) != 0 {
			codes = append(codes, string(code))
		}
	}
	return codes
}

// block adds a blocker that ends at a time, or has no known end for the zero time.
func (t *Track) block(code Codes, until time.Time) {
	t.Blockers |= code
	t.Held = t.Held || until.IsZero()
	if until.After(t.From) {
		t.From = until
	}
}

// OverridesPods reports whether drift takes the host although its pods or their PDBs object.
func (s *Status) OverridesPods() bool {
	objections := codesOf(finding.DisruptionDoNotDisrupt) | codesOf(finding.DisruptionPDB) | codesOf(finding.DisruptionMultiplePDBs)
	return s.IsDrifted && s.HasGracePeriod && !s.OptsOut && s.ForCost.Blockers&objections != 0
}

// Standing sums up a host.
type Standing string

// The standings, the closest to going first.
const (
	Leaving   Standing = "leaving"
	Free      Standing = "free to go"
	Waiting   Standing = "waiting"
	Blocked   Standing = "blocked"
	Unknown   Standing = "unknown"   // no blocker was found, but its pods were not read or not placed
	Unblocked Standing = "unblocked" // nothing holds it, but whether consolidation pays is unknown
	Needed    Standing = "needed"    // its pods have nowhere cheaper to go
	Exempt    Standing = "exempt"    // by its pool's settings
	Starting  Standing = "not initialized"
)

// Standings lists every standing, in that order.
var Standings = []Standing{Leaving, Free, Waiting, Blocked, Unknown, Unblocked, Needed, Exempt, Starting}

var priceCodes = codesOf(finding.DisruptionNoCheaperNode) | codesOf(finding.DisruptionSpotToSpot)

// Standing is that of the track on which the host is closest to going.
func (s *Status) Standing() Standing {
	if s.exemptions&simulate.NotInitialized != 0 {
		return Starting
	}
	cost := s.CostStanding()
	if !s.IsDrifted && !s.expired {
		return cost
	}
	if drift := s.DriftStanding(); slices.Index(Standings, drift) < slices.Index(Standings, cost) {
		return drift
	}
	return cost
}

// DriftStanding is where the host stands if it has drifted.
func (s *Status) DriftStanding() Standing { return s.standing(&s.ForDrift) }

// CostStanding is where the host stands with consolidation.
func (s *Status) CostStanding() Standing {
	standing := s.standing(&s.ForCost)
	switch {
	case standing == Blocked && s.ForCost.Blockers&priceCodes != 0:
		return Needed
	case standing == Free && !s.Empty && !s.Move.Pays():
		return Unblocked
	}
	return standing
}

func (s *Status) standing(track *Track) Standing {
	switch {
	case s.Leaving:
		return Leaving
	case track.Off:
		return Exempt
	case track.Held:
		return Blocked
	case track.Blockers != 0:
		return Waiting
	case track.Unknown:
		return Unknown
	}
	return Free
}

// Opening is the first moment at which nothing that we can see keeps the host from being taken for a
// reason: its timers have run out and its budget is open. It is zero if that has no known time.
func (s *Status) Opening(v *diagnose.View, reason simulate.Reason) time.Time {
	track := &s.ForCost
	if reason == simulate.Drifted {
		track = &s.ForDrift
	}
	if s.Leaving || track.Held || track.Off || s.Pool == nil {
		return time.Time{}
	}
	from := v.Now
	if track.From.After(from) {
		from = track.From
	}
	type key struct {
		pool   *karpenter.Pool
		reason simulate.Reason
		from   time.Time
	}
	return diagnose.Once(v, key{s.Pool, reason, from}, func() time.Time {
		allowance := simulate.Allow(v.Reading, s.Pool, reason)
		return allowance.Above(allowance.LastingUse(), from).From
	})
}

// Earliest is the first [Status.Opening] for a reason that the host has now.
func (s *Status) Earliest(v *diagnose.View) time.Time {
	first := s.Opening(v, s.CostReason())
	if s.IsDrifted {
		first = simulate.Earliest(first, s.Opening(v, simulate.Drifted))
	}
	if expiry := waitingExpiry(v, s.Claim); !expiry.IsZero() {
		if open := s.Opening(v, simulate.Drifted); !open.IsZero() {
			first = simulate.Earliest(first, lo.Latest(expiry, open))
		}
	}
	return first
}
