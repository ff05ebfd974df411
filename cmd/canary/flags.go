package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/runner/results"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// choiceFlag adds a flag whose default is the first allowed word.
func choiceFlag(c *cobra.Command, name, usage string, allowed ...string) *string {
	flag := &choice{allowed[0], allowed}
	c.Flags().Var(flag, name, usage+": "+flag.words())
	_ = c.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.named(), cobra.ShellCompDirectiveNoFileComp))
	return &flag.value
}

func (c *choice) named() []string {
	return slices.DeleteFunc(slices.Clone(c.allowed), func(w string) bool { return w == "" })
}

func (c *choice) words() string { return strings.Join(c.named(), ", ") }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("choose one of %s", c.words())
	}
	c.value = value
	return nil
}

func columnsFlag(c *cobra.Command, o *ingest.Options) {
	c.Flags().StringToStringVar(&o.Columns, "column", nil,
		"in a call log, the heading of a field's column, as `FIELD=HEADING`")
}

func standingFlags(c *cobra.Command, o *results.Options) {
	c.Flags().BoolVar(&o.Live, "live", false, "ask each server for its tools first")
	baselineFlag(c, &o.Baseline)
}

func baselineFlag(c *cobra.Command, path *string) {
	c.Flags().StringVar(path, "baseline", "", "an earlier `bundle`, whose results and signed limits count too")
}

// setupFlags override the settings that describe what is under test.
func setupFlags(c *cobra.Command) {
	f := c.Flags()
	f.String("client", "", "the client under test, such as claude-desktop or claude-code")
	f.String("model", "", "the model, where the client's log does not name it")
	f.String("plan", "", "the account's plan, such as Team")
	f.StringSlice("instructions", nil, "`files` with the agent's standing instructions and skills, or none")
}

// checkExec wants a command after -- exactly when the flag is given.
func checkExec(c *cobra.Command, exec bool, command []string) error {
	if exec == (len(command) > 0) {
		return nil
	}
	return usageError{fmt.Errorf("--exec and a command go together, as in: canary %s --exec -- ./my-agent", c.Name())}
}
