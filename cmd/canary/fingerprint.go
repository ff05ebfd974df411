package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
)

func (a *app) fingerprintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fingerprint CAPTURE...",
		Short: "Print the SHA-256 of a saved tool list",
		Long: `Print the SHA-256 of a saved tools/list result. It is the hash that jq 1.7 or later gives for

  jq -S '(.result // .) | .tools | sort_by(.name)' CAPTURE | sha256sum

An empty, incomplete or malformed list is refused.`,
		Example: "  canary fingerprint crm.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			for _, path := range paths {
				if err := a.fingerprint(path); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (a *app) fingerprint(path string) error {
	c, err := toolset.ReadFile(path)
	if err != nil {
		return err
	}
	hash, err := c.Fingerprint()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if _, err := fmt.Fprintf(a.stdout, "%s  %s\n", hash, safe.Line(path)); err != nil {
		return err
	}
	old, err := c.FingerprintJQ16()
	if old != hash {
		fmt.Fprintf(a.stderr, "jq 1.6 writes some of this list's numbers differently, and gives %s\n", old)
	}
	return err
}
