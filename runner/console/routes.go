package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/attend"
)

// An action does what a form asks, and may have something to say. It runs with the console's lock held.
type action func(ctx context.Context, form url.Values) (note string, err error)

// outcome is the reply to an action.
type outcome struct {
	Note string `json:"note"`
	// Prompt is one that the action brought out, for the clipboard.
	Prompt string `json:"prompt,omitempty"`
}

func (c *console) actions() map[string]action {
	return map[string]action{
		"show": c.navigate,
		"quit": c.quit,

		"adopt":   c.onThisVisit(c.adopt),
		"hosted":  c.onThisVisit(c.addHosted),
		"drill":   c.onThisVisit(c.drill),
		"new":     c.onThisVisit(c.newTest),
		"plan":    c.onThisVisit(c.planChosen),
		"due":     c.onThisVisit(c.planDue),
		"approve": c.onThisVisit(c.approve),
		"install": c.onThisVisit(c.install),
		"resume":  c.onThisVisit(c.resume),
		"cleanup": c.onThisVisit(c.cleanUp),
		"exempt":  c.onThisVisit(c.exempt),
		"answers": c.onThisVisit(c.answerReview),
		"control": c.onThisVisit(c.addControl),
		"sign":    c.onThisVisit(c.sign),

		// These name their own step, question or seal.
		"paste":      c.inRun(c.paste),
		"no-answer":  c.inRun(c.endWithoutAnswer),
		"reply":      c.inRun(c.reply),
		"skip":       c.inRun(c.skip),
		"exempt-now": c.inRun(c.exemptNow),
		"rule-now":   c.inRun(c.ruleNow),
		"gate":       c.inRun(c.answerGate),
		"rule":       c.rule,
		"restate":    c.restate,
	}
}

// routes run their work in the console's own ctx, so that a reload cannot cut a write short.
func (c *console) routes(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", file("page/index.html"))
	mux.HandleFunc("GET /console.js", file("page/console.js"))
	mux.HandleFunc("GET /console.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		fmt.Fprint(w, report.BaseCSS, style)
	})
	mux.Handle("GET /api/events", &c.hub)
	mux.HandleFunc("GET /api/report", c.download(c.writeReport))
	mux.HandleFunc("GET /api/bundle", c.download(c.writeBundle))
	mux.HandleFunc("POST /api/drop", func(w http.ResponseWriter, r *http.Request) { c.drop(ctx, w, r) })
	mux.HandleFunc("POST /api/ask", func(w http.ResponseWriter, r *http.Request) {
		id, answer := r.PostFormValue("question"), r.PostFormValue("answer")
		respond(w, outcome{}, c.asker.answer(id, answer, r.PostForm.Has("stop")))
	})
	for name, do := range c.actions() {
		mux.HandleFunc("POST /api/"+name, func(w http.ResponseWriter, r *http.Request) {
			r.Body = http.MaxBytesReader(w, r.Body, textio.MaxFile)
			if r.ParseForm() != nil {
				const text = "that is unreadable, or over the limit of %d MiB; drop the client's log instead"
				respond(w, outcome{}, fmt.Errorf(text, textio.MaxFile>>20))
				return
			}
			c.perform(ctx, w, do, r.PostForm)
		})
	}
	return mux
}

func file(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, name) }
}

// onThisVisit is for a decision that belongs to the screen as the person saw it.
func (c *console) onThisVisit(do action) action {
	return func(ctx context.Context, form url.Values) (string, error) {
		if c.isOutdated {
			return "", errOutdated
		}
		if form.Get("visit") != strconv.Itoa(c.visit) {
			return "", attend.ErrNotNow
		}
		note, err := do(ctx, form)
		if err == nil {
			c.visit++
		}
		return note, err
	}
}

func (c *console) inRun(do action) action {
	return func(ctx context.Context, form url.Values) (string, error) {
		if c.run == nil {
			return "", attend.ErrNotNow
		}
		return do(ctx, form)
	}
}

func (c *console) perform(ctx context.Context, w http.ResponseWriter, do action, form url.Values) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen == goodbyeScreen {
		respond(w, outcome{}, attend.ErrNotNow)
		return
	}
	before := c.view.Prompt
	c.checkSettings()
	note, err := do(ctx, form)
	if !c.isOutdated {
		// The action may itself have saved settings.
		c.settingsText = c.desk.SettingsText()
	}
	c.refresh(ctx)
	result := outcome{Note: note}
	if c.view.Prompt != before {
		result.Prompt = c.view.Prompt
	}
	respond(w, result, err)
	if c.screen == goodbyeScreen {
		c.stop()
	}
}

func respond(w http.ResponseWriter, result outcome, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		result = outcome{Note: err.Error()}
	}
	result.Note = plainly(secret.Redact(result.Note))
	_ = jsonx.Write(w, result, false) // the window has gone
}
