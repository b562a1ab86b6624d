package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/appset-ext/appset-ext/internal/terminal"
)

// An output is the value of -o.
type output string

func bindOutput(command *cobra.Command) *output {
	o := new(output("text"))
	command.Flags().VarP(o, "output", "o", "Output format: text or json")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return o
}

func (o *output) String() string { return string(*o) }

func (o *output) Type() string { return "format" }

func (o *output) Set(value string) error {
	if *o = output(strings.ToLower(value)); *o != "text" && *o != "json" {
		return errors.New("use text or json")
	}
	return nil
}

func (o *output) print(command *cobra.Command, report interface{ Print(*terminal.Printer) }) error {
	if *o == "text" {
		printer := terminal.NewPrinter(command.OutOrStdout())
		report.Print(printer)
		return printer.Flush()
	}
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	// JSON lets some characters through that a terminal acts on.
	var safe strings.Builder
	for _, r := range string(text) {
		if r == '\n' || unicode.IsPrint(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), safe.String())
	return err
}
