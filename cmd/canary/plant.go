package main

import "github.com/spf13/cobra"

func (a *app) plantCommand() *cobra.Command { return &cobra.Command{Use: "plant", Hidden: true} }
