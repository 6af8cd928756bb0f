package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

func variableOf(flag string) string {
	return "KARPENTER_MCP_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyVariables gives each flag that was not typed the value of its variable. An empty one counts as unset.
func applyVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value := strings.TrimSpace(os.Getenv(variableOf(flag.Name)))
		if err != nil || value == "" || flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		values := []string{value}
		if flag.Name == "snapshot" {
			values = filepath.SplitList(value)
		}
		for _, one := range values {
			if flags.Set(flag.Name, one) != nil {
				err = usageErrorf("%s=%q is not %s", variableOf(flag.Name), value, expectedOf(flag))
			}
		}
	})
	return err
}

func expectedOf(flag *pflag.Flag) string {
	switch flag.Value.Type() {
	case "bool":
		return "true or false"
	case "int":
		return "a whole number"
	case "duration":
		return "a duration, such as 90s"
	default:
		return "a value that --" + flag.Name + " takes"
	}
}
