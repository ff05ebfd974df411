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
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/intake"
	"github.com/canary/canary/runner/settings"
)

// modelMark stands for the model in the words of an --exec command.
const modelMark = "{{model}}"

// program is a client that gets each prompt on its standard input.
type program struct {
	settings settings.Settings
	path     string
	env      []string
}

// Command is the client of the workspace in dir as a program. It fails now if that could not be started.
func Command(dir string, s settings.Settings, connectors []plant.Connector) (Client, error) {
	h := s.Headless
	if len(h.Exec) > 0 && len(h.Models) > 1 && !strings.Contains(strings.Join(h.Exec, " "), modelMark) {
		return nil, fmt.Errorf("the command is not told which of the models to use; put %s in its arguments", modelMark)
	}
	words, env, err := Program(dir, s, connectors)
	if err != nil {
		return nil, err
	}
	return program{settings: s, path: words[0], env: env}.converse, nil
}

// Program gives the client's command for its first model, with the program's whole path, and its environment.
func Program(dir string, s settings.Settings, connectors []plant.Connector) (words, env []string, err error) {
	models := append(slices.Clone(s.Headless.Models), s.Model)
	words, err = program{settings: s}.words(models[0])
	if err != nil {
		return nil, nil, err
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		path, err = exec.LookPath(settings.Path(dir, words[0]))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the program %s was not found; "+
			"install it, or give its whole path with --exec", words[0])
	}
	words[0], err = filepath.Abs(path)
	return words, environment(s.Sandboxes, connectors), err
}

func (p program) words(model string) ([]string, error) {
	h := p.settings.Headless
	if len(h.Exec) == 0 {
		return clients.Find(p.settings.Client).HeadlessCommand(model, h.Args)
	}
	words := slices.Clone(h.Exec)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], modelMark, model)
	}
	return words, nil
}

func (p program) converse(ctx context.Context, c Conversation) intake.Output {
	words, err := p.words(c.Model)
	if err != nil {
		return intake.Output{Failure: err}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := &bounded{stop: cancel}, &bounded{stop: cancel}
	cmd := process.Command(ctx, p.path, words[1:]...)
	cmd.Dir, cmd.Env = c.Dir, p.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Prompt), stdout, stderr
	err = cmd.Run()
	out := intake.Output{Printed: stdout.text.Bytes()}
	switch {
	case stdout.full || stderr.full:
		out.Failure = errTooMuch
	case errors.Is(err, exec.ErrWaitDelay):
		// It ended well, and left a child that held its output open.
	case err != nil:
		out.Failure = fmt.Errorf("%w: %s", err, process.LastWords(stderr.text.String()))
	}
	return out
}

// environment is ours without canary's settings, which would tell the agent of the test, and without the sandboxes'
// credentials.
func environment(sandboxes []plant.Settings, connectors []plant.Connector) []string {
	withheld := []string{"PWD", "OLDPWD", "_"}
	for _, s := range sandboxes {
		withheld = append(withheld, credentialVariables(s, connectors)...)
	}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		sameName := func(other string) bool { return other != "" && strings.EqualFold(other, name) }
		return slices.ContainsFunc(withheld, sameName) || strings.HasPrefix(strings.ToUpper(name), "CANARY_")
	})
}

func credentialVariables(s plant.Settings, connectors []plant.Connector) (names []string) {
	for _, c := range connectors {
		for _, o := range c.Options {
			if c.Kind == s.Kind() && strings.HasSuffix(o.Key, "_env") {
				names = append(names, o.Default, strings.TrimSpace(s[o.Key]))
			}
		}
	}
	return names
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
