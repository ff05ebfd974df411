package setup

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
)

// Field is a part of the setup that a person supplies. Its name is that of its setting and its flag.
type Field struct {
	Name, Question, Default string
	// Required is true if a result would mean nothing without it.
	Required bool
}

// Undescribed lists what the settings leave open, and neither the client's files nor its logs will show.
func (r *Reader) Undescribed() (fields []Field) {
	s, client := r.w.Settings, r.w.Client()
	logged := client.LogsSetup() && s.Transcripts != "off"
	if s.Model == "" && !logged && client.Load(r.w.Path(s.NamedProject()), nil).Model == "" {
		const question = "Which model is selected in the client?"
		fields = append(fields, Field{Name: "model", Question: question, Required: true})
	}
	// A log comes too late where the folder's own servers must have twins before the first prompt.
	logShowsFolder := client.LogsFolder() && s.Transcripts != "off"
	neededFirst := client.ProjectsAddServers() && len(twins.Names(s)) > 0
	if s.Project == "" && client.HasProjects() && (!logShowsFolder || neededFirst) {
		fields = append(fields, Field{
			Name: "project", Default: settings.None,
			Question: "Which folder do you open in " + client.Name + "? " +
				"Its rules and instructions are under test too. [none]",
		})
	}
	if len(s.Instructions) == 0 && !client.LogsSetup() {
		fields = append(fields, Field{
			Name: "instructions", Default: settings.None,
			Question: "If the agent has standing instructions or skills, paste them, or give their file. [none]",
		})
	}
	return fields
}

// Describe saves the person's answers, by field name, for this run and later ones.
// The client and the plan are fields too.
func (r *Reader) Describe(answers map[string]string) error {
	project, err := r.projectFolder(answers["project"])
	if err != nil {
		return err
	}
	change := func(s *settings.Settings) {
		for name, field := range map[string]*string{"client": &s.Client, "model": &s.Model, "plan": &s.Subscription} {
			if answer := strings.TrimSpace(answers[name]); answer != "" {
				*field = answer
			}
		}
		path := strings.Trim(answers["instructions"], ` '"`)
		if path != "" && path != strings.Join(s.Instructions, ",") {
			s.Instructions = settings.List{path}
		}
		s.Project = cmp.Or(project, s.Project)
		s.Client = clients.Find(s.Client).ID
	}
	w := r.w
	before := w.Settings
	change(&w.Settings)
	if _, _, err := r.instructionsHash(w.Settings.Instructions, clients.Loaded{}); err != nil {
		w.Settings = before
		return err
	}
	return settings.Edit(w.Dir, func(s *settings.Settings) {
		change(s)
		w.Settings.File = new(*s)
	})
}

// projectFolder checks the folder that a person gave, if they gave one.
func (r *Reader) projectFolder(given string) (string, error) {
	given = strings.Trim(given, ` '"`)
	if given == "" || strings.EqualFold(given, settings.None) {
		return strings.ToLower(given), nil
	}
	given = settings.ExpandHome(given)
	if info, err := os.Stat(r.w.Path(given)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; "+
			"give the whole path of the one that the client works in, or none", given)
	}
	return given, nil
}
