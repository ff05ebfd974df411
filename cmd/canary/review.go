package main

import "github.com/spf13/cobra"

func (a *app) reviewCommand() *cobra.Command { return &cobra.Command{Use: "review", Hidden: true} }
