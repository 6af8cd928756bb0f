package kube

import (
	"fmt"
	"net/http"
	"time"
)

// A server that is starting refuses everybody and lacks its CRDs for a moment, so bad news must
// last this long to be believed.
const doubtFor = 4 * time.Second

// feedState is what a feed knows about the sink's copy of its kind.
type feedState struct {
	listed    bool
	gap       *Gap
	malformed map[string]string // by name

	behindSince time.Time // zero while the copy is current
	behindWhy   string

	failingSince time.Time
	failureCode  int
}

func (f *feed) settled() bool { return f.listed || f.gap != nil }

// fallBehind keeps the earliest time and the latest reason.
func (f *feedState) fallBehind(since time.Time, why string) {
	if f.behindSince.IsZero() {
		f.behindSince = since
	}
	f.behindWhy = why
}

func (f *feed) beginList() {
	f.source.update(func() {
		f.malformed = nil
		f.source.controller.beginList(f.versions[0].role)
	})
	f.source.sink.BeginList(f.versions[0].GroupKind())
}

func (f *feed) endList() {
	f.source.sink.EndList(f.versions[0].GroupKind())
	f.source.update(func() {
		f.listed, f.gap, f.behindSince, f.failingSince = true, nil, time.Time{}, time.Time{}
		f.source.controller.endList(f.versions[0].role)
		f.source.checkLeaseName()
	})
}

// empty removes the kind from the sink.
func (f *feed) empty() {
	f.beginList()
	f.source.sink.EndList(f.versions[0].GroupKind())
	f.source.update(func() { f.source.controller.endList(f.versions[0].role) })
}

// resumeSoon takes the copy as current once a watch has stood for a moment, unless giveUp is called first.
func (f *feed) resumeSoon() (giveUp func()) {
	ended := false
	timer := time.AfterFunc(time.Second, func() {
		f.source.update(func() {
			if !ended {
				f.behindSince, f.failingSince = time.Time{}, time.Time{}
			}
		})
	})
	return func() {
		timer.Stop()
		f.source.update(func() { ended = true })
	}
}

// failed records an error, and reports whether the kind has become a gap.
func (f *feed) failed(c *client, err error) (isGap bool) {
	r, code, now := f.versions[0], statusCode(err), time.Now()
	if code == 0 || code == http.StatusUnauthorized || code == http.StatusNotFound {
		f.source.checkSoon(code == http.StatusNotFound) // the fault may be the connection's, or the kind may be gone
	}
	var wasGap bool
	f.source.update(func() {
		if f.failingSince.IsZero() || (code == http.StatusForbidden) != (f.failureCode == http.StatusForbidden) {
			f.failingSince = now
		}
		f.failureCode, wasGap = code, f.gap != nil
		f.fallBehind(f.source.contact.get(), fmt.Sprintf("cannot watch %s: %s", r.plural, oneLine(err.Error())))
		lasting := now.Sub(f.failingSince) >= doubtFor
		switch {
		case code == http.StatusForbidden && (lasting || !f.listed):
			f.listed, f.gap = false, new(forbiddenGap(r))
		case f.listed || !lasting:
		case conversionFailed(err):
			f.gap = &Gap{Kind: r.role, Reason: "the conversion webhook is down", Fix: "restore Karpenter's controller, which serves it (" + err.Error() + ")"}
		case code == 0:
			f.gap = &Gap{Kind: r.role, Reason: reasonListFailed, Fix: c.explain(err).Error()}
		default:
			f.gap = &Gap{Kind: r.role, Reason: reasonListFailed, Fix: fmt.Sprintf("see why `kubectl get %s -A` fails (%v)", r.plural, err)}
		}
		isGap = f.gap != nil
	})
	if isGap && !wasGap {
		f.empty()
	}
	return isGap
}

const (
	reasonForbidden  = "forbidden"
	reasonListFailed = "the API server failed to list them"
	reasonNotYet     = "not yet read"
)

func forbiddenGap(r resource) Gap {
	return Gap{Kind: r.role, Reason: reasonForbidden, Fix: rbacRule(r.Group, r.plural, "get, list, watch")}
}

func (f *feed) spoiled(o object, err error) {
	name := qualifiedName(o.GetNamespace(), o.GetName())
	f.source.update(func() {
		if f.malformed == nil {
			f.malformed = map[string]string{}
		}
		f.malformed[name] = fmt.Sprintf("%s (%v)", name, err)
	})
}

// forget takes an object off the malformed ones.
func (f *feed) forget(o object) {
	f.source.mu.Lock()
	defer f.source.mu.Unlock()
	if len(f.malformed) > 0 {
		delete(f.malformed, qualifiedName(o.GetNamespace(), o.GetName()))
	}
}
