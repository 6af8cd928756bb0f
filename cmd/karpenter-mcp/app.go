package main

import (
	"log"
	"os"
	"slices"
	"time"

	"github.com/go-logr/zapr"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

// app is what every command shares. It is complete by the time a command's RunE is called.
type app struct {
	source   kube.Options // its Logger writes to standard error
	contexts []string

	now, logLevel, logFormat string
	configured               bool // the command line was understood
}

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.source.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, then the cluster that this runs in)")
	flags.StringVar(&a.source.Context, "context", "", "`name` of the context to use when a call names none (default: the current one)")
	flags.StringSliceVar(&a.contexts, "contexts", nil, "the only context `names` that may be reached (default: all)")
	flags.StringArrayVar(&a.source.Snapshots, "snapshot", nil, "read a snapshot or kubectl dump instead of a cluster: a file, a folder or - (repeatable `path`)")
	flags.BoolVar(&a.source.Demo, "demo", false, "read a built-in recording instead of a cluster")
	flags.StringVar(&a.source.Metrics, "metrics", "", "`URL` or file of Karpenter's Prometheus metrics")
	flags.StringVar(&a.source.Logs, "logs", "", "`file` of Karpenter's exported log")
	flags.StringVar(&a.now, "now", "", "a snapshot's `time`, such as 2026-03-01T09:30:00Z")
	flags.StringVar(&a.logLevel, "log-level", "info", "`level` of the log on standard error: debug, info, warn or error")
	flags.StringVar(&a.logFormat, "log-format", "text", "`format` of that log: text or json")

	completeFlag(root, "log-level", "debug", "info", "warn", "error")
	completeFlag(root, "log-format", "text", "json")
	for _, name := range []string{"context", "contexts"} {
		_ = root.RegisterFlagCompletionFunc(name, a.completeContext)
	}
}

func (a *app) configure(command *cobra.Command, _ []string) (err error) {
	flags := command.Flags()
	typedLive := flags.Changed("kubeconfig") || flags.Changed("context") || flags.Changed("contexts")
	typedSnapshot, typedDemo := flags.Changed("snapshot"), a.source.Demo
	if err := applyVariables(flags); err != nil {
		return err
	}
	if err := a.chooseSource(typedLive, typedSnapshot, typedDemo); err != nil {
		return err
	}
	if a.source.Now, err = a.snapshotTime(); err != nil {
		return err
	}
	if a.source.Logger, err = newLogger(a.logLevel, a.logFormat); err != nil {
		return err
	}
	a.configured = true
	return nil
}

// chooseSource keeps one source. What was typed wins over variables; among variables a recording
// wins over a cluster, so that a client's "demo" switch works while its kubeconfig setting is filled in.
func (a *app) chooseSource(typedLive, typedSnapshot, typedDemo bool) error {
	if typedLive || typedSnapshot || typedDemo {
		a.source.Demo = typedDemo
		if !typedSnapshot {
			a.source.Snapshots = nil
		}
	}
	switch {
	case a.source.Demo && len(a.source.Snapshots) > 0:
		return usageErrorf("--demo and --snapshot are two sources: give one")
	case a.isRecording() && typedLive:
		return usageErrorf("--kubeconfig, --context and --contexts choose a live cluster: leave them out with --demo or --snapshot")
	case a.isRecording():
		a.source.Kubeconfig, a.source.Context, a.contexts = "", "", nil
	}
	return nil
}

func (a *app) isRecording() bool { return a.source.Demo || len(a.source.Snapshots) > 0 }

func (a *app) readsStandardInput() bool { return slices.Contains(a.source.Snapshots, "-") }

func (a *app) snapshotTime() (time.Time, error) {
	if a.now == "" {
		return time.Time{}, nil
	}
	if !a.isRecording() {
		return time.Time{}, usageErrorf("--now sets a snapshot's time: give --snapshot too, or leave it out")
	}
	now, err := time.Parse(time.RFC3339, a.now)
	if err != nil {
		return now, usageErrorf("--now %q is not a time with a zone, such as 2026-03-01T09:30:00Z", a.now)
	}
	return now, nil
}

// toolbox returns the tools on the chosen source. The caller closes it.
func (a *app) toolbox() *tools.Toolbox {
	return tools.New(tools.Options{Source: a.source, Contexts: a.contexts, Version: version()})
}

func (a *app) completeContext(command *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	_ = applyVariables(command.Flags())
	names, _, _ := kube.Contexts(a.source)
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(command *cobra.Command, name string, values ...string) {
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// newLogger also takes over the logs of the libraries. client-go's are shown only when debugging,
// since each fault that they report reaches the user in an answer, with its fix.
func newLogger(levelName, format string) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(levelName)
	if err != nil {
		return nil, usageErrorf("--log-level %q is not debug, info, warn or error", levelName)
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime, config.EncodeDuration = zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	var encoder zapcore.Encoder
	switch format {
	case "text":
		encoder = zapcore.NewConsoleEncoder(config)
	case "json":
		encoder = zapcore.NewJSONEncoder(config)
	default:
		return nil, usageErrorf("--log-format %q is not text or json", format)
	}
	logger := zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level))
	client := zap.NewNop()
	if level == zap.DebugLevel {
		client = logger.Named("client-go")
	}
	klog.SetLogger(zapr.NewLogger(client))
	log.SetFlags(0)
	log.SetOutput(zap.NewStdLog(logger).Writer())
	return logger, nil
}
