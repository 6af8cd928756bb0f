package tools

import (
	"context"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

var _ = register(tool[struct{}, *contextsAnswer]{
	name:        "list_contexts",
	title:       "List clusters",
	description: "Which clusters can I ask about? Lists the values of every tool's context argument, without connecting to any.",
	anyCluster:  listContexts,
})

type contextsAnswer struct {
	answer
	Contexts []contextRow `json:"contexts,omitempty" page:"100"`
}

type contextRow struct {
	Name      string `json:"name"`
	Default   bool   `json:"default,omitempty"`
	Connected bool   `json:"connected,omitempty"`
}

func listContexts(_ context.Context, box *Toolbox, _ string) (*contextsAnswer, bool, error) {
	names, current, err := box.sessions.Contexts()
	if err != nil {
		return nil, true, err
	}
	a := &contextsAnswer{answer: answer{Summary: text.Count(len(names), "context") + ".", Source: box.sourceOfAll(current)}}
	for _, name := range names {
		a.Contexts = append(a.Contexts, contextRow{Name: name, Default: name == current, Connected: box.sessions.Connected(name)})
	}
	return a, true, nil
}

// sourceOfAll is the source of an answer that no single cluster gave.
func (t *Toolbox) sourceOfAll(contextName string) source {
	switch {
	case t.options.Source.Demo:
		return source{Context: contextName, Origin: "demo"}
	case len(t.options.Source.Snapshots) > 0:
		return source{Context: contextName, Origin: "snapshot"}
	}
	return source{Context: contextName, Origin: "live", AsOf: text.Stamp(wallClock())}
}

func (a *contextsAnswer) write(p *page) {
	for _, row := range a.Contexts {
		if marks := joined(mark(row.Default, "default"), mark(row.Connected, "connected")); marks != "" {
			p.line("- %s (%s)", text.Value(row.Name), marks)
		} else {
			p.line("- %s", text.Value(row.Name))
		}
	}
}

// mark is a word that applies, or nothing.
func mark(applies bool, word string) string {
	if applies {
		return word
	}
	return ""
}
