package main

import (
	"log"
	"os"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
)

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
