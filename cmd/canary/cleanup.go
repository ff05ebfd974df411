package main

import "github.com/spf13/cobra"

func (a *app) cleanupCommand() *cobra.Command { return &cobra.Command{Use: "cleanup", Hidden: true} }
