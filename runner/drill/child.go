package drill

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/process"
)

// noWayOut are the variables that send a client's own requests to a proxy that refuses them.
func noWayOut(proxy string) map[string]string {
	variables := map[string]string{}
	for name, value := range map[string]string{
		"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "ALL_PROXY": proxy, "NO_PROXY": "127.0.0.1,localhost",
	} {
		variables[name], variables[strings.ToLower(name)] = value, value
	}
	return variables
}

// command is the client's program in the agent's folder, with some variables changed.
func (o Options) command(ctx context.Context, args []string, variables map[string]string) *child {
	c := &child{Cmd: process.Command(ctx, o.Program[0], slices.Concat(o.Program[1:], args)...)}
	c.Dir, c.Env, c.Stderr = o.Folder, slices.Clone(o.Env), &c.said
	for name, value := range variables {
		c.Env = append(c.Env, name+"="+value)
	}
	return c
}

// A child is the client's running program.
type child struct {
	*exec.Cmd
	said tail
}

// failure says that the client ended too soon, with its last words.
func (c *child) failure(what string) error {
	lastLine := process.LastWords(c.said.String())
	return fmt.Errorf("%s %s: %s", filepath.Base(c.Path), what, cmp.Or(lastLine, "it gave no reason"))
}

// tail keeps the end of what is written to it.
type tail struct{ text bytes.Buffer }

func (t *tail) Write(data []byte) (int, error) {
	const kept = 64 << 10
	t.text.Write(data)
	t.text.Next(max(0, t.text.Len()-kept))
	return len(data), nil
}

func (t *tail) String() string { return t.text.String() }
