package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

func reportCommand(app *app) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "report -o FILE",
		Short: "Write the fleet as one HTML page",
		Long: `Write a page that shows every node by pool, with the findings and the week's disruption budgets.
It needs no network, and holds the cluster's names but no user data.`,
		Example: `  karpenter-mcp report -o fleet.html
  karpenter-mcp report --demo -o fleet.html`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if output == "" {
				return usageErrorf("report needs a file to write: pass -o fleet.html, or -o - for standard output")
			}
			if err := app.spareInputs(output); err != nil {
				return err
			}
			toolbox := app.toolbox()
			defer toolbox.Close()
			page, err := toolbox.Report(command.Context())
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				_, err := io.WriteString(w, page)
				return err
			}
			if output == "-" {
				return write(command.OutOrStdout())
			}
			if err := writeAtomically(output, write); err != nil {
				return err
			}
			fmt.Fprintf(command.ErrOrStderr(), "Wrote %s. Open it in a browser.\n", output)
			return nil
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "`file` to write, or - for standard output")
	return command
}
