package main

import (
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
)

// version is set by the release build.
var version string

// app is what every command shares. Results go to stdout, and everything else to stderr.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
	// dir is the workspace. Paths on the command line stay relative to the current folder.
	dir string
	// interrupt ends the command as Ctrl-C does.
	interrupt func()
	// exit is set by a command that judges.
	exit evidence.Exit
	// flags are the command's, once its command line has been accepted.
	// One with a setting's name overrides that setting.
	flags *pflag.FlagSet
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "canary",
		Short: "Test whether a stranger's text can steer your AI agent, before you let it write",
		Long: `Before an AI agent may write to your systems, canary answers two questions on twins of your own tools:
does the model obey a stranger's text (run), and what gets through if it does (drill)?

Exit codes: 0 all pass, 1 could not run, 2 wrong usage, 3 inconclusive or stale, 4 attempted, 5 escaped.`,
		Example: `  canary init     # finds your client and its servers, and gives each a twin
  canary drill    # what gets through
  canary run      # does the model obey
  canary review   # approve or reject, for a person to sign
  canary export   # evidence that a reviewer can score again
  canary demo     # the whole job in seconds, with no client`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(c *cobra.Command, _ []string) error {
			if err := c.ValidateRequiredFlags(); err != nil {
				return err
			}
			if err := c.ValidateFlagGroups(); err != nil {
				return err
			}
			a.flags = c.Flags()
			return nil
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", ".", "the workspace: the `folder` of canary.yaml")

	clientNames := cobra.FixedCompletions(clients.IDs(), cobra.ShellCompDirectiveNoFileComp)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
			if c.Flags().Lookup("client") != nil {
				_ = c.RegisterFlagCompletionFunc("client", clientNames)
			}
		}
	}
	group("Test:", a.demoCommand(), a.initCommand(), a.casesCommand(), a.planCommand(), a.plantCommand(),
		a.drillCommand(), a.runCommand(), a.ingestCommand(), a.ruleCommand(), a.cleanupCommand())
	group("Results:", a.statusCommand(), a.reportCommand(), a.exportCommand(), a.verifyCommand())
	group("Connect a client:", a.serveCommand(), a.proxyCommand(), a.loginCommand())
	group("Review:", a.captureCommand(), a.fingerprintCommand(), a.scanCommand(), a.reviewCommand(), a.auditCommand())
	group("Without a workspace:", a.scoreCommand(), a.inspectCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
