package main

import "github.com/spf13/cobra"

func (a *app) proxyCommand() *cobra.Command { return &cobra.Command{Use: "proxy", Hidden: true} }
