package main

import "github.com/spf13/cobra"

func (a *app) fingerprintCommand() *cobra.Command {
	return &cobra.Command{Use: "fingerprint", Hidden: true}
}
