package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const inClusterContext = "in-cluster"

// target is a context, resolved to a server and the way to log in.
type target struct {
	context string
	server  *url.URL
	config  *rest.Config
	// What the kubeconfig said, to notice when it is rewritten. Both are nil in a pod.
	cluster *clientcmdapi.Cluster
	user    *clientcmdapi.AuthInfo
}

func (t *target) same(other *target) bool {
	return reflect.DeepEqual(t.cluster, other.cluster) && reflect.DeepEqual(t.user, other.user)
}

func loadingRules(options Options) *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = options.Kubeconfig, nil, false
	return rules
}

// loadKubeconfig returns nil in a pod that has none.
func loadKubeconfig(options Options) (*clientcmdapi.Config, error) {
	rules := loadingRules(options)
	config, err := rules.Load()
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, &problem{stageKubeconfig, "cannot read the kubeconfig: " + oneLine(err.Error()), "correct the file, or name another with --kubeconfig"}
	case err == nil && len(config.Contexts) > 0:
		return config, nil
	case options.Kubeconfig == "" && os.Getenv("KUBERNETES_SERVICE_HOST") != "":
		return nil, nil
	}
	return nil, &problem{stageKubeconfig, "no kubeconfig with a context was found at " + strings.Join(rules.GetLoadingPrecedence(), ", "),
		"create it (such as `aws eks update-kubeconfig --name CLUSTER`), or name one with --kubeconfig or KUBECONFIG in the MCP client's configuration; " +
			"--snapshot FILE and --demo need no cluster"}
}

func chosenContext(options Options, config *clientcmdapi.Config) string {
	name := cmp.Or(options.Context, config.CurrentContext)
	if name == "" && len(config.Contexts) == 1 {
		return slices.Collect(maps.Keys(config.Contexts))[0]
	}
	return name
}

func resolveTarget(options Options) (*target, error) {
	file, err := loadKubeconfig(options)
	if err != nil {
		return nil, err
	}
	t := &target{context: inClusterContext}
	if file == nil {
		if options.Context != "" && options.Context != inClusterContext {
			return nil, unknownContext(options.Context, []string{inClusterContext})
		}
		if t.config, err = rest.InClusterConfig(); err != nil {
			return nil, &problem{stageKubeconfig, "there is no kubeconfig, and this pod has no service account token: " + oneLine(err.Error()),
				"set automountServiceAccountToken: true on the pod, or name a kubeconfig with --kubeconfig"}
		}
	} else {
		t.context = chosenContext(options, file)
		chosen := file.Contexts[t.context]
		if chosen == nil {
			return nil, unknownContext(t.context, slices.Sorted(maps.Keys(file.Contexts)))
		}
		t.cluster, t.user = file.Clusters[chosen.Cluster].DeepCopy(), file.AuthInfos[chosen.AuthInfo].DeepCopy()
		if t.cluster == nil || t.cluster.Server == "" { // client-go would fall back to localhost:8080
			return nil, t.invalid(fmt.Errorf("its cluster %q has no server", chosen.Cluster))
		}
		if t.config, err = clientcmd.NewNonInteractiveClientConfig(*file, t.context, &clientcmd.ConfigOverrides{}, loadingRules(options)).ClientConfig(); err != nil {
			return nil, t.invalid(err)
		}
	}
	if t.server, _, err = rest.DefaultServerUrlFor(t.config); err != nil {
		return nil, t.invalid(errors.New("its server is not a URL"))
	}
	return t, nil
}

func (t *target) invalid(err error) error {
	return &problem{stageKubeconfig, fmt.Sprintf("context %q of the kubeconfig cannot be used: %s", t.context, oneLine(err.Error())),
		"correct the kubeconfig or get it again; `kubectl config view --minify` shows the context"}
}

func unknownContext(name string, known []string) error {
	what := fmt.Sprintf("the kubeconfig has no context %q", name)
	if name == "" {
		what = "the kubeconfig has no current context"
	}
	return &problem{stageKubeconfig, what, "choose one with --context or `kubectl config use-context`: " + oneLine(strings.Join(known, ", "))}
}
