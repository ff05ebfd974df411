package guide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/settings"
)

// Wrap shows the commands that would put the proxy in front of the client's servers and, with the person's yes, saves them.
func Wrap(ctx context.Context, t *Terminal, w *runner.Workspace, path string, names []string, yes bool) error {
	config, err := w.Client().OpenConfig(path)
	if err != nil {
		return err
	}
	canary, err := w.Command()
	if err != nil {
		return err
	}
	wrapped, err := config.Wrap(canary, names)
	if err != nil {
		return err
	}
	if len(wrapped) == 0 {
		fmt.Fprintf(t, "%s has no server left to wrap. If yours are in another file, name it with --config.\n", safe.Line(config.Path))
		return nil
	}
	fmt.Fprintf(t, "In %s, these servers would be started as:\n", safe.Line(config.Path))
	for _, server := range wrapped {
		words := slices.Clone(server.Command)
		for i, word := range words {
			if word == "" || strings.ContainsAny(word, " \t\"'") {
				words[i] = strconv.Quote(word)
			}
		}
		fmt.Fprintf(t, "\n%s\n%s\n", bold(safe.Line(server.Server.Name)), quoted(secret.RedactCommand(words)))
	}
	if !yes && !t.Interactive() {
		return errors.New("nothing was changed, since nobody is here to agree; add --yes")
	} else if !yes {
		if yes, err = t.Confirm(ctx, "\nChange the file, with a backup?"); err != nil || !yes {
			return cmp.Or(err, errors.New("nothing was changed"))
		}
	}
	err = settings.Edit(w.Dir, func(s *settings.Settings) {
		for _, server := range wrapped {
			if i := slices.IndexFunc(s.Servers, func(known settings.Server) bool { return known.Name == server.Server.Name }); i < 0 {
				s.Servers = append(s.Servers, server.Server)
			} else {
				s.Servers[i].Command, s.Servers[i].URL, s.Servers[i].Headers = server.Server.Command, server.Server.URL, server.Server.Headers
			}
		}
	})
	if err != nil {
		return err
	}
	backup, err := config.Save()
	if err != nil {
		return err
	}
	WriteSaved(t, config.Path, backup)
	fmt.Fprintf(t, "%s must load its servers again. %s\n`canary init --unwrap` undoes this. Next: `canary init --sandbox KIND`, to say where plants go.\n", safe.Line(w.Client().Name), w.Client().Reload)
	return nil
}

// Unwrap takes the proxy out of the client's config.
func Unwrap(t *Terminal, w *runner.Workspace, path string) error {
	config, err := w.Client().OpenConfig(path)
	if err != nil {
		return err
	}
	names, err := config.Unwrap()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		fmt.Fprintf(t, "No server in %s goes through the proxy.\n", safe.Line(config.Path))
		return nil
	}
	backup, err := config.Save()
	if err == nil {
		fmt.Fprintln(t, "No longer through the proxy:", safe.Line(strings.Join(names, ", ")))
		WriteSaved(t, config.Path, backup)
	}
	return err
}
