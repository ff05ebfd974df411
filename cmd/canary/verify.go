package main

import (
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/canary/canary/evidence/bundle"
	"github.com/canary/canary/internal/collector"
	"github.com/canary/canary/internal/jsonx"
)

func (a *app) verifyCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Check an evidence bundle, and score its trials again",
		Long: `Check a bundle's hashes and signature, look for missing trials, and score every trial again
from its witnesses. The review is decided again, and every summary must follow from that.
It needs no workspace. An unsigned bundle proves only that it is consistent.

The exit code is about the bundle, not the agent: 0 verified, 5 damaged or tampered with, and 3 if it is scripted
or another version of canary scored or worded it differently.`,
		Example: `  canary verify canary-evidence.zip
  canary verify --signer tester.pub canary-evidence.zip`,
		Args: cobra.ExactArgs(1),
	}
	format := choiceFlag(c, "format", "the output", "text", "json")
	keys := c.Flags().String("signer", "", "require a signature by a public SSH key in this `file`")
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		var signers []ssh.PublicKey
		if c.Flags().Changed("signer") {
			signers, err = bundle.ReadSigners(*keys)
			if err != nil {
				return err
			}
		}
		collector.Use(collector.Keeping)
		b, err := bundle.Open(c.Context(), args[0], bundle.Options{Version: buildVersion(), Signers: signers})
		if err != nil {
			return err
		}
		defer b.Close()
		a.exit = b.Check.Exit
		if *format == "json" {
			return jsonx.Write(a.stdout, b.Check, true)
		}
		return b.Check.Text(a.stdout)
	}
	return c
}
