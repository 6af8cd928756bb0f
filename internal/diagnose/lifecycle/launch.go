package lifecycle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/controllerlog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/failure"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var launchCodes = map[provider.Fault]finding.Code{
	provider.FaultUnknown:      finding.LaunchFailed,
	provider.FaultCapacity:     finding.LaunchInsufficientCapacity,
	provider.FaultQuota:        finding.LaunchQuotaExceeded,
	provider.FaultSubnet:       finding.LaunchSubnetExhausted,
	provider.FaultUnauthorized: finding.LaunchUnauthorized,
	provider.FaultConfig:       finding.LaunchInvalidConfig,
	provider.FaultThrottled:    finding.LaunchThrottled,
}

// LaunchCode is the code for a launch error in a condition's, an event's or a log line's words.
// It is only likely where they lack the cloud's own error.
func LaunchCode(v *diagnose.View, class karpenter.ClassRef, words string) (finding.Code, finding.Confidence) {
	meant := meaningOf(v, class, words)
	return launchCodes[meant.Fault], lo.Ternary(meant.guessed, finding.Likely, finding.Confirmed)
}

// meaning is the cloud's error, as far as Karpenter's words show it.
type meaning struct {
	provider.LaunchError
	// guessed is set when Karpenter's label is all there is: it also covers quotas and full subnets.
	guessed bool
	// also are the other errors of the same launch.
	also []string
}

func meaningOf(v *diagnose.View, class karpenter.ClassRef, words string) meaning {
	// AWS appends this code to every error that it files under capacity.
	words, _, _ = strings.Cut(words, "(aws-error-code=Unfulfillable")
	if known := v.Provider(class).LaunchErrors(words); len(known) > 0 {
		return meaning{LaunchError: known[0], also: lo.Map(known[1:], func(e provider.LaunchError, _ int) string { return e.Cause })}
	}
	lower := strings.ToLower(words)
	switch {
	case strings.Contains(lower, "resolving nodeclass") || strings.Contains(lower, "resolving node class"):
	case strings.Contains(lower, "truncating instance types"):
		return meaning{LaunchError: provider.LaunchError{
			Fault: provider.FaultCapacity, Cause: "too few of the allowed instance types are available to meet minValues", Fix: "Allow more instance types, or lower minValues.",
		}}
	case refusedByProvider(lower):
		return meaning{LaunchError: provider.LaunchError{
			Fault: provider.FaultCapacity, Cause: "the provider found no offering left to try, and did not ask the cloud. It avoids one for a while after a shortage, a quota or a full subnet",
		}, guessed: true}
	case strings.Contains(lower, "insufficient capacity") || strings.Contains(lower, "insufficientcapacity"):
		return meaning{LaunchError: provider.LaunchError{Fault: provider.FaultCapacity, Cause: "Karpenter reports insufficient capacity without the cloud's own error, which can also be a quota or a full subnet"}, guessed: true}
	}
	return meaning{}
}

func explainLaunch(v *diagnose.View, claim *karpenter.Claim) []finding.Finding {
	condition := claim.Progress.Condition
	tried := attempt{claim: claim.Name, words: condition.Reason + ": " + condition.Message, pool: v.PoolOf(claim), class: claim.Class}
	meant := withLog(v, &tried, meaningOf(v, claim.Class, tried.words))
	what := "cannot launch: " + meant.Cause
	switch {
	case !claim.Progress.Failed:
		what = "has not launched after " + text.Since(claim.Progress.Since, v.Now) + ", and shows no error"
	case meant.Fault == provider.FaultUnknown:
		what = "cannot launch"
	}
	f := about(claim, launchCodes[meant.Fault], fmt.Sprintf("%s %s %s.%s", claim.Type.Kind, claim.Name, what, deadlineSentence(v, claim)))
	addStage(v, &f, claim)
	advise(v, &f, meant, tried)
	if meant.Fault != provider.FaultUnknown && !meant.guessed {
		return []finding.Finding{f}
	}
	causes := causesInClass(v, claim)
	if len(causes) > 0 {
		f.Fix = "Fix " + causes[0].Subject + " (" + string(causes[0].Code) + "). The error itself is in the log: " + finding.LogCall(claim.Name)
	}
	return append(causes, f)
}

// causesInClass are the failures behind a launch error that says nothing.
func causesInClass(v *diagnose.View, claim *karpenter.Claim) []finding.Finding {
	pool, class := v.PoolOf(claim), v.ClassOfClaim(claim)
	if class != nil {
		return slices.Concat(nodeclass.Unusable(v, class), nodeclass.NoImageFor(v, pool, class, requirement.New(claim.Requirements...)))
	}
	if pool != nil && pool.Template.Class == claim.Class {
		return nodeclass.Blocking(v, pool)
	}
	if claim.Class.Name == "" || !v.Read(karpenter.KindNodeClass) {
		return nil
	}
	f := about(claim, finding.NodeClassMissing, fmt.Sprintf("%s %s names %s, which does not exist.", claim.Type.Kind, claim.Name, text.Value(claim.Class.String())))
	f.Add(claim.Ref(), "spec.nodeClassRef", claim.Class.String())
	return []finding.Finding{f}
}

// attempt is what is known of a launch, whether or not its claim still exists.
type attempt struct {
	claim, words string
	pool         *karpenter.Pool // may be nil
	class        karpenter.ClassRef
	// logged is where the words are from, if not from the claim or its event.
	logged *controllerlog.Entry
}

var (
	subnetID     = regexp.MustCompile(`\bsubnet-[0-9a-f]{8,17}\b`)
	instanceType = regexp.MustCompile(`\b[a-z][a-z0-9-]*\.(?:nano|micro|small|medium|metal[\w-]*|\d*x?large)\b|\bStandard_\w+`)
)

// advise sets the fix, with the commands that show what only the cloud knows.
func advise(v *diagnose.View, f *finding.Finding, meant meaning, tried attempt) {
	cloud := v.Provider(tried.class)
	f.Fix = cmp.Or(meant.Fix, f.Code.Fix())
	f.Add(f.Subject, "other errors of this launch", strings.Join(meant.also, "; "))
	if meant.Fault == provider.FaultUnauthorized && meant.Fix == "" && cloud.AlwaysManaged {
		f.Fix = "Allow the denied action for " + cloud.Identity() + ". Tags of your own in the class need a policy of their own on it."
	}
	f.Suggest(meant.Command)
	if tried.logged != nil && meant.Fault == provider.FaultUnknown {
		failure.Explain(v, f, tried.logged)
		return
	} else if tried.logged != nil {
		f.Evidence = append(f.Evidence, v.LogEvidence(tried.logged))
	}
	switch denial := failure.ShowDenial(f, tried.words); {
	case denial != nil && meant.Command == "":
		f.Fix = failure.DenialFix(denial, meant.LaunchError, cloud)
	case refusedByProvider(tried.words) && blameOverlay(v, f, tried.claim):
		f.Code, f.Confidence = finding.LaunchFailed, finding.Likely
	case meant.guessed:
		f.Confidence = finding.Likely
		f.Fix = "Read the cloud's error with search_controller_logs level=error. If it is capacity, allow more instance types, zones or capacity types."
	case meant.Fault == provider.FaultUnknown:
		f.Fix = "The cluster shows no more of the cause. The cloud's whole error is in the log: " + finding.LogCall(tried.claim)
	case meant.Fault == provider.FaultCapacity:
		addChoices(f, tried.pool)
		if strings.HasSuffix(tried.words, "...") && !strings.Contains(tried.words, "(aws-error-code") {
			f.Fix += " Karpenter cut the message, so a quota or a full subnet may follow; the log has it all: " + finding.LogCall(tried.claim)
		}
		if strings.Contains(meant.Cause, "not ") {
			if named := instanceType.FindString(tried.words); named != "" {
				f.Suggest(cloud.Command(provider.Offerings, "type", text.Shell(named)))
			}
		}
	case meant.Fault == provider.FaultSubnet:
		if subnets := subnetsOf(v, tried); len(subnets) > 0 {
			f.Suggest(cloud.Command(provider.FreeAddresses, "subnets", strings.Join(subnets, " ")))
		}
	case meant.Fault == provider.FaultUnauthorized && meant.Command == "":
		if cloud.LogsDenials {
			f.Fix += " The whole denial is in the log: " + finding.LogCall(tried.claim)
		}
		f.Suggest(cloud.Command(provider.DeniedCalls, "call", lo.Ternary(strings.Contains(tried.words, "launch template"), "CreateLaunchTemplate", "CreateFleet")))
	}
}

// addChoices shows the requirements that keep a pool from other machines.
func addChoices(f *finding.Finding, pool *karpenter.Pool) {
	if pool == nil {
		return
	}
	narrowing := lo.FilterMap(pool.Template.Requirements, func(r karpenter.Requirement, _ int) (string, bool) {
		return requirement.Spell(r), r.Key != corev1.LabelOSStable && r.Operator != corev1.NodeSelectorOpExists
	})
	f.Add(pool.Ref(), "requirements", strings.Join(narrowing, "; "))
}

// subnetsOf prefers the subnets that the error names to all of the class's.
func subnetsOf(v *diagnose.View, tried attempt) []string {
	subnets := lo.Uniq(subnetID.FindAllString(tried.words, -1))
	if len(subnets) == 0 && tried.pool != nil && v.ClassOf(tried.pool) != nil {
		subnets = lo.Map(v.ClassOf(tried.pool).Subnets, func(subnet karpenter.Subnet, _ int) string { return text.Shell(subnet.ID) })
	}
	return subnets[:min(len(subnets), 6)]
}
