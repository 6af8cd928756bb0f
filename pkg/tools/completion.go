package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// maxCompletions is the protocol's limit.
	maxCompletions = 100
	// completionPatience is how long someone who is typing waits. Reading goes on, so the next key finds more.
	completionPatience = 2 * time.Second
)

// completer completes the names in prompts' arguments and in resources' URIs.
type completer struct{ box *Toolbox }

func (c completer) CompletePromptArgument(ctx context.Context, _ string, argument mcp.CompleteArgument, others mcp.CompleteContext) (*mcp.Completion, error) {
	return completionOf(c.names(ctx, argument.Name, others.Arguments["context"]), argument.Value), nil
}

func (c completer) CompleteResourceArgument(ctx context.Context, uri string, argument mcp.CompleteArgument, others mcp.CompleteContext) (*mcp.Completion, error) {
	if argument.Name == "name" {
		argument.Name = map[string]string{poolURI: "nodepool", classURI: "nodeclass"}[uri]
	}
	return c.CompletePromptArgument(ctx, "", argument, others)
}

// names is empty when the cluster cannot be read: a tool's call will say why.
func (c completer) names(ctx context.Context, what, contextName string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	from := func(kind karpenter.Kind, list func(*question) []string) {
		_ = c.box.ask(ctx, contextName, []karpenter.Kind{kind}, func(q *question) error {
			names = list(q)
			return nil
		})
	}
	switch what {
	case "context":
		names, _, _ = c.box.sessions.Contexts()
	case "nodepool":
		from(karpenter.KindNodePool, func(q *question) []string {
			return lo.Map(q.Pools(), func(pool *karpenter.Pool, _ int) string { return pool.Name })
		})
	case "nodeclass", "kind":
		from(karpenter.KindNodeClass, func(q *question) []string {
			return lo.Map(q.Classes(), func(class *karpenter.Class, _ int) string {
				return lo.Ternary(what == "kind", class.Type.Kind, class.Name)
			})
		})
	case "namespace":
		from(karpenter.KindNamespace, func(q *question) []string {
			return lo.Map(q.Namespaces(), func(namespace *corev1.Namespace, _ int) string { return namespace.Name })
		})
	}
	return names
}

// completionOf puts the names that start with what was typed before those that only contain it.
func completionOf(names []string, typed string) *mcp.Completion {
	typed = strings.ToLower(typed)
	containing := lo.Filter(lo.Uniq(names), func(name string, _ int) bool { return strings.Contains(strings.ToLower(name), typed) })
	starting, others := lo.FilterReject(containing, func(name string, _ int) bool { return strings.HasPrefix(strings.ToLower(name), typed) })
	values := append(slices.Clip(starting), others...)
	return &mcp.Completion{Values: values[:min(len(values), maxCompletions)], Total: len(values), HasMore: len(values) > maxCompletions}
}
