package main

import (
	"context"
	"errors"
	"flag"
	"regexp"
	"runtime/pprof"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
	"github.com/karpentermcp/karpenter-mcp/test/bench/synthetic"
	"github.com/karpentermcp/karpenter-mcp/test/controlplane"
)

var (
	profiledNodes = flag.Int("nodes", 5000, "the size of the benchmarks' cluster")
	profiledShape = flag.String("shape", string(synthetic.Troubled), "its shape: troubled, runners, limits or loose")
	profiledQuiet = flag.Bool("quiet", false, "change nothing between calls, as beside the peer")
)

func openStage(t testing.TB, shape synthetic.Shape, nodes int) *stage {
	t.Helper()
	s, err := newStage(t.Context(), t.TempDir(), shape, nodes)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func (s *stage) toolbox(t testing.TB) *tools.Toolbox {
	t.Helper()
	box := tools.New(tools.Options{Source: kube.Options{Kubeconfig: s.kubeconfig}})
	t.Cleanup(box.Close)
	require.NoError(t, box.Ready(t.Context()))
	return box
}

// Whatever a long-running server remembers between questions must never show in an answer.
func TestWarmAnswersEqualThoseOfAFreshStart(t *testing.T) {
	s := openStage(t, synthetic.Troubled, 300)
	warm, all := s.toolbox(t), append(allSeries(s.cluster), settlingSeries(s.cluster, synthetic.Troubled)[:2]...)
	for round := range 10 {
		for _, each := range all {
			for range 15 {
				s.step()
			}
			q := each.nth(round)
			result, err := warm.Call(t.Context(), q.tool, q.arguments)
			require.NoError(t, err)
			require.LessOrEqual(t, max(len(result.JSON), len(result.Text)), answerTarget, each.name)
		}
	}
	fresh := s.toolbox(t)
	for _, each := range all {
		q := each.nth(3)
		if q.tool == "show_history" { // what a server has watched is its own
			continue
		}
		// The two agree once the watch has caught up, when both are asked within one second.
		var want, got *tools.Result
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		_ = controlplane.Eventually(ctx, 50*time.Millisecond, func(context.Context) error {
			var both errgroup.Group
			both.Go(func() (err error) { want, err = fresh.Call(t.Context(), q.tool, q.arguments); return err })
			both.Go(func() (err error) { got, err = warm.Call(t.Context(), q.tool, q.arguments); return err })
			require.NoError(t, both.Wait())
			if string(got.JSON) != string(want.JSON) {
				return errors.New("different")
			}
			return nil
		})
		cancel()
		require.Equal(t, want.Text, got.Text, each.name)
		require.JSONEq(t, string(want.JSON), string(got.JSON), each.name)
	}
}

// Sizes are compared after as many changes each, so a small cluster must not become one with fewer nodes to settle.
func TestChangesHoldNoFurtherPool(t *testing.T) {
	for _, shape := range []synthetic.Shape{synthetic.Troubled, synthetic.AtLimits} {
		s := openStage(t, shape, 500)
		heldPools := func() []string {
			result, err := s.toolbox(t).Call(t.Context(), "show_drift", arguments{})
			require.NoError(t, err)
			return regexp.MustCompile(`(?m)^\|pool-\d+\|[^|]*\|blocked`).FindAllString(result.Text, -1)
		}
		before := heldPools()
		require.Len(t, before, 1)
		for range 2000 {
			s.step()
		}
		require.Equal(t, before, heldPools(), shape)
	}
}

// BenchmarkTools is for profiles: go test ./test/bench -run - -bench Tools/cluster_overview -cpuprofile cpu.prof
func BenchmarkTools(b *testing.B) {
	s := openStage(b, synthetic.Shape(*profiledShape), *profiledNodes)
	box := s.toolbox(b)
	for _, each := range slices.Concat(allSeries(s.cluster), settlingSeries(s.cluster, synthetic.Shape(*profiledShape)), []series{savingsSeries}) {
		b.Run(each.name, func(b *testing.B) {
			b.ReportAllocs()
			var (
				times  timings
				result *tools.Result
			)
			call := func(i int) {
				pprof.Do(b.Context(), pprof.Labels("call", lo.Ternary(i == 0, "first", each.name)), func(ctx context.Context) {
					q, before := each.nth(i), cpuTime(0)
					var err error
					result, err = box.Call(ctx, q.tool, q.arguments)
					require.NoError(b, err)
					times = append(times, cpuTime(0)-before)
				})
			}
			call(0)
			for i := 1; b.Loop(); i++ {
				if !*profiledQuiet {
					b.StopTimer()
					for range 10 {
						s.step()
					}
					time.Sleep(2 * time.Millisecond)
					b.StartTimer()
				}
				call(i)
			}
			b.ReportMetric(times[1:].percentile(50).Seconds()*1000, "cpu-ms/op")
			if testing.Verbose() {
				b.Log(result.Text)
			}
		})
	}
}

// BenchmarkFirstSync is for profiles of reading a cluster.
func BenchmarkFirstSync(b *testing.B) {
	s := openStage(b, synthetic.Shape(*profiledShape), *profiledNodes)
	for b.Loop() {
		s.toolbox(b).Close()
	}
}
