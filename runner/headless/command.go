package headless

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/process"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner"
)

// modelMark stands for the model in the words of an --exec command.
const modelMark = "{{model}}"

// Command is the workspace's client as a program, which gets each prompt on stdin. It fails now if that could not be started.
func Command(w *runner.Workspace) (Client, error) {
	h := w.Settings.Headless
	words := func(model string) ([]string, error) {
		if len(h.Exec) == 0 {
			return w.Client().HeadlessCommand(model, h.Args)
		}
		words := slices.Clone(h.Exec)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], modelMark, model)
		}
		return words, nil
	}
	if len(h.Exec) > 0 && len(h.Models) > 1 && !strings.Contains(strings.Join(h.Exec, " "), modelMark) {
		return nil, fmt.Errorf("the command is not told which of the models to use; put %s in its arguments", modelMark)
	}
	command, err := words("")
	if err != nil {
		return nil, err
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		if program, err = exec.LookPath(w.Path(command[0])); err != nil {
			return nil, fmt.Errorf("the program %s was not found; install it, or give its whole path with --exec", command[0])
		}
	}
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	env := environment(w)
	return func(ctx context.Context, c Conversation) ([]byte, error) {
		command, err := words(c.Model)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stdout, stderr := &bounded{stop: cancel}, &bounded{stop: cancel}
		cmd := process.Command(ctx, program, command[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, env, strings.NewReader(c.Prompt), stdout, stderr
		if err = cmd.Run(); stdout.full || stderr.full {
			err = errTooMuch
		} else if errors.Is(err, exec.ErrWaitDelay) {
			err = nil // it ended well, and left a child that held its output open
		} else if err != nil {
			said := strings.TrimSpace(secret.Redact(stderr.text.String()))
			err = fmt.Errorf("%w: %s", err, safe.Clip(said[strings.LastIndex(said, "\n")+1:], 300))
		}
		return stdout.text.Bytes(), err
	}, nil
}

// environment is ours without canary's settings, which would tell the agent of the test, and without the sandboxes' credentials.
func environment(w *runner.Workspace) []string {
	withheld := []string{"PWD", "OLDPWD", "_"}
	for _, s := range w.Settings.Sandboxes {
		if c, ok := w.Connector(s.Kind()); ok {
			for _, o := range c.Options {
				if strings.HasSuffix(o.Key, "_env") {
					withheld = append(withheld, o.Default, strings.TrimSpace(s[o.Key]))
				}
			}
		}
	}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(strings.ToUpper(name), "CANARY_") || slices.ContainsFunc(withheld, func(w string) bool { return w != "" && strings.EqualFold(w, name) })
	})
}

var errTooMuch = fmt.Errorf("it printed more than the limit of %d MiB", textio.MaxFile>>20)

// bounded ends a program that prints without end.
type bounded struct {
	text bytes.Buffer
	full bool
	stop func()
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > textio.MaxFile {
		b.full = true
		b.stop()
		return 0, errTooMuch
	}
	return b.text.Write(data)
}
