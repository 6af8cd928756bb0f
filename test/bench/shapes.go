package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
	"github.com/karpentermcp/karpenter-mcp/test/bench/synthetic"
)

// simulating are the tools whose cost depends on a cluster's shape.
var simulating = []string{"cluster_overview", "explain_pending_pods", "explain_disruption", "show_drift"}

// changesPerCall is what changes during a pause. Nothing changes during a call, which keeps watches out of its CPU time.
const changesPerCall = int(changesPerSecond * pause / time.Second)

// shaped is one shape and size of cluster, with what it gave.
type shaped struct {
	stage *stage
	// perTurn is how many of its previews cover as many nodes as one of the largest size.
	perTurn int
	server  *subject
	series  []series
	// quickPeak is the memory before anything was settled.
	quickPeak, peak int
	medians         []median
	// afterCancel is the longest that a cancelled call went on.
	afterCancel time.Duration
}

type median struct {
	name  string
	times timings
	// settles is set on a call that plays the fleet out, and cutShort if it met its bound on work.
	settles, cutShort bool
}

// byShape asks the simulator's tools about each shape at a tenth, a fifth and all of the size.
func (b *bench) byShape(ctx context.Context) error {
	for name := range strings.SplitSeq(b.shapes, ",") {
		if err := b.measureShape(ctx, synthetic.Shape(name)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// previewTurns is how many turns each size has at a preview.
const previewTurns = 11

// measureShape has the sizes take turns, since a shared host's speed changes by the minute.
func (b *bench) measureShape(ctx context.Context, shape synthetic.Shape) error {
	var sizes []*shaped
	for _, nodes := range []int{b.nodes / 10, b.nodes / 5, b.nodes} {
		s, err := newStage(ctx, b.scratch, shape, nodes)
		if err != nil {
			return err
		}
		defer s.Close()
		server, err := b.start(ctx, b.binary, "--kubeconfig", s.kubeconfig, "--metrics", s.cluster.Metrics)
		if err != nil {
			return err
		}
		defer server.Close()
		quick := slices.DeleteFunc(allSeries(s.cluster), func(each series) bool { return !slices.Contains(simulating, each.name) })
		sizes = append(sizes, &shaped{stage: s, perTurn: b.nodes / nodes, server: server, series: slices.Concat(quick, settlingSeries(s.cluster, shape), []series{savingsSeries})})
	}
	for at, each := range sizes[0].series {
		turns, settles := b.calls+1, at >= len(simulating)
		previews := settles && each.name != savingsSeries.name
		if settles {
			turns = lo.Ternary(previews, previewTurns, 1)
		}
		for _, size := range sizes {
			size.medians = append(size.medians, median{name: each.name, settles: settles})
		}
		for turn := range turns {
			for _, size := range sizes {
				if err := size.takeTurn(ctx, at, turn, lo.Ternary(previews, size.perTurn, 1)); err != nil {
					return err
				}
			}
		}
	}
	for _, size := range sizes {
		var err error
		first := len(simulating)
		if size.afterCancel, err = size.stage.afterCancel(ctx, size.series[first].nth(0), size.medians[first].took()); err != nil {
			return err
		}
	}
	fmt.Printf("%s, at %d, %d and %d nodes\n", shape, b.nodes/10, b.nodes/5, b.nodes)
	b.judgeShape(sizes[0], sizes[1], sizes[2])
	return nil
}

// takeTurn notes the mean of some calls of a series, and changes the cluster before each. Turns of previews are
// about equally long for all sizes, so that each meets its share of garbage collections and of the host's slow moments.
func (s *shaped) takeTurn(ctx context.Context, at, turn, calls int) error {
	m := &s.medians[at]
	var took time.Duration
	for i := range calls {
		for made := 0; made < changesPerCall; {
			made += s.stage.step()
		}
		time.Sleep(pause)
		r, err := s.server.timed(ctx, s.series[at].nth(turn*calls+i))
		if err != nil {
			return err
		}
		took, m.cutShort = took+r.took, m.cutShort || strings.Contains(r.text, "reached its bound on work")
		if m.settles {
			time.Sleep(time.Second / 2 / time.Duration(calls)) // The server collects its garbage, which would slow the next.
		}
	}
	if m.settles || turn > 0 {
		m.times = append(m.times, took/time.Duration(calls))
	}
	if s.peak = s.server.peak(); !m.settles {
		s.quickPeak = s.peak
	}
	return nil
}

// afterCancel gives a call up at several points, and returns the longest that it then took to end.
// It asks in this process, since a server does not answer a cancelled call.
func (s *stage) afterCancel(ctx context.Context, q question, takes time.Duration) (longest time.Duration, err error) {
	box := tools.New(tools.Options{Source: kube.Options{Kubeconfig: s.kubeconfig}})
	defer box.Close()
	if err := box.Ready(ctx); err != nil {
		return 0, err
	}
	for _, share := range []time.Duration{50, 10, 4} {
		deadline := time.Now().Add(takes / share)
		call, giveUp := context.WithDeadline(ctx, deadline)
		_, err := box.Call(call, q.tool, q.arguments)
		if giveUp(); err == nil {
			return 0, fmt.Errorf("%s ended before it could be cancelled", q.tool)
		}
		longest = max(longest, time.Since(deadline))
	}
	return longest, nil
}

func (b *bench) judgeShape(tenth, fifth, whole *shaped) {
	for i, large := range whole.medians {
		small, middle := tenth.medians[i], fifth.medians[i]
		growth := large.over(small)
		figure := fmt.Sprintf("%s, %s, %s, x%.1f", small, middle, large, growth)
		switch {
		case !large.settles:
			b.judge(large.took() < 50*time.Millisecond && growth <= growthTarget, large.name, figure, "p50 50 ms, x12")
		case large.name == savingsSeries.name:
			b.judge(middle.took() < 10*time.Second && large.took() < time.Minute, large.name, figure, "10 s, 60 s")
		default:
			b.judge(middle.took() < 2*time.Second && large.took() < 15*time.Second && growth <= growthTarget, large.name, figure, "2 s, 15 s, x12")
		}
	}
	b.judge(whole.afterCancel < 100*time.Millisecond, "time to stop after a cancel", fmt.Sprintf("%s, %s, %s", ms(tenth.afterCancel), ms(fifth.afterCancel), ms(whole.afterCancel)), "100 ms")
	b.judge(whole.quickPeak < memoryTarget && whole.peak <= growthTarget*tenth.peak, "peak memory",
		fmt.Sprintf("%d, %d, %d MiB; with settling %d, %d, %d", tenth.quickPeak, fifth.quickPeak, whole.quickPeak, tenth.peak, fifth.peak, whole.peak), "400 MiB before settling, x12")
}

func (m median) took() time.Duration { return m.times.percentile(50) }

// over is the median of the turns' ratios. The host's speed changes between turns, and a ratio of medians would compare different ones.
func (m median) over(smaller median) float64 {
	ratios := lo.Map(m.times, func(took time.Duration, turn int) float64 { return took.Seconds() / smaller.times[turn].Seconds() })
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func (m median) String() string {
	if m.cutShort {
		return ms(m.took()) + " (cut short)"
	}
	return ms(m.took())
}
