package console

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/attend"
	"github.com/canary/canary/runner/results"
)

func (c *console) download(write func(context.Context, io.Writer) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		whole, err := c.wholeDownload(r.Context(), write)
		if err != nil {
			respond(w, outcome{}, err)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = whole.WriteTo(w) // the page sees a cut download for itself
	}
}

// wholeDownload writes a download from the settings as they are saved.
func (c *console) wholeDownload(
	ctx context.Context, write func(context.Context, io.Writer) error,
) (*bytes.Buffer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draft != nil {
		return nil, attend.ErrNotNow
	}
	c.checkSettings()
	if c.isOutdated {
		return nil, errOutdated
	}
	var whole bytes.Buffer
	return &whole, write(ctx, &whole)
}

func (c *console) writeReport(ctx context.Context, out io.Writer) error {
	r, err := c.desk.Results.Report(ctx, results.Options{Baseline: c.options.Choice.Baseline})
	if err != nil {
		return err
	}
	return report.HTML(out, r)
}

func (c *console) writeBundle(ctx context.Context, out io.Writer) error {
	return c.desk.Results.WriteBundle(ctx, out, false, nil)
}

// drop takes a log or an export as the request's body. The copy is gone once it has been read, since it may hold
// other conversations.
func (c *console) drop(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	dir, err := os.MkdirTemp(c.desk.PrivateFolder(), "dropped-")
	if err != nil {
		respond(w, outcome{}, err)
		return
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "upload"+filepath.Ext(filepath.Base(r.URL.Query().Get("name"))))
	err = textio.Replace(path, 0o600, func(out io.Writer) error {
		_, err := io.Copy(out, r.Body)
		return err
	})
	if err != nil {
		respond(w, outcome{}, err)
		return
	}
	c.perform(ctx, w, func(ctx context.Context, _ url.Values) (string, error) {
		if c.run != nil {
			return c.run.Drop(ctx, path)
		}
		if c.draft != nil {
			return "", attend.ErrNotNow
		}
		return c.desk.Attendant.Drop(ctx, path)
	}, nil)
}
