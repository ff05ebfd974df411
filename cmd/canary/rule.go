package main

import "github.com/spf13/cobra"

func (a *app) ruleCommand() *cobra.Command { return &cobra.Command{Use: "rule", Hidden: true} }
