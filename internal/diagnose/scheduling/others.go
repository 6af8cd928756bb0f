package scheduling

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// lead is the pool that the answer is about: the one taken, the first that fits, or the closest.
func (c *choice) lead() *karpenter.Pool {
	switch {
	case c.pool != nil:
		return c.pool
	case len(c.stopped) > 0:
		return c.stopped[0].pool
	case c.closest().launcher != nil:
		return c.closest().pool
	}
	return nil
}

// others says in a line for each reason why the pools but the lead do not take the pod.
func (c *choice) others() []string {
	const mostLines = 4
	var phrases []string
	pools := map[string][]string{}
	for _, l := range c.fleet.launchers {
		if l.pool.Ref() == c.lead().Ref() {
			continue
		}
		stopped, fits := lo.Find(c.stopped, func(s stop) bool { return s.pool.Ref() == l.pool.Ref() })
		phrase := stopped.phrase
		if !fits {
			phrase = l.judge(c.demand, c.places, false).obstacles[0].phrase()
		}
		if pools[phrase] == nil {
			phrases = append(phrases, phrase)
		}
		pools[phrase] = append(pools[phrase], l.pool.Name)
	}
	lines := lo.Map(phrases[:min(len(phrases), mostLines)], func(phrase string, _ int) string {
		names := pools[phrase]
		if slices.Sort(names); len(names) == 1 {
			return fmt.Sprintf("NodePool %s %s.", names[0], phrase)
		}
		return fmt.Sprintf("Each of %d other NodePools (%s) %s.", len(names), text.List(names, 3), phrase)
	})
	if left := lo.SumBy(phrases[len(lines):], func(phrase string) int { return len(pools[phrase]) }); left > 0 {
		lines = append(lines, text.Count(left, "more NodePool")+" cannot take it for other reasons.")
	}
	return lines
}
