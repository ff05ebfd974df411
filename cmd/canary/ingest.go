package main

import "github.com/spf13/cobra"

func (a *app) ingestCommand() *cobra.Command { return &cobra.Command{Use: "ingest", Hidden: true} }
