// Package browsertest gives tests a real Chromium that can reach nothing but loopback.
package browsertest

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// ShotsVariable names a folder for the pictures that Shot takes. Without it, none are taken.
const ShotsVariable = "CANARY_TEST_SHOTS"

const patience = 3 * time.Minute

// Tab is one page of a browser that ends with the test.
type Tab struct {
	// Ctx is for chromedp's own functions.
	Ctx context.Context

	t        testing.TB
	mu       sync.Mutex
	requests []string
}

// Open starts the browser with an empty profile and home, or skips the test if there is no chromium on PATH.
func Open(t testing.TB) *Tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	// Not t.TempDir: the browser's helpers may still be writing as the test ends, and its socket needs a short path.
	home, err := os.MkdirTemp("", "browser")
	if err != nil {
		t.Fatal(err)
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.UserDataDir(filepath.Join(home, "profile")), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "TMPDIR="+home, "PATH="+os.Getenv("PATH")),
		chromedp.StartTimeout(patience),
		// Chromium's sandbox refuses to run as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	ctx, expire := context.WithTimeout(context.Background(), patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		expire()
		_ = os.RemoveAll(home)
	})

	tab := &Tab{Ctx: ctx, t: t}
	tab.check(chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			tab.mu.Lock()
			defer tab.mu.Unlock()
			tab.requests = append(tab.requests, sent.Request.URL)
		}
	}))
	_, err = chromedp.Call(ctx, network.Enable, network.EnableParams{})
	tab.check(err)
	return tab
}

func (tab *Tab) check(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatalf("browser: %v", err)
	}
}

// Do runs the steps, and ends the test if one fails.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	tab.check(chromedp.Do(tab.Ctx, steps...))
}

// Get runs an action that has a result, and ends the test if it fails.
func Get[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.Ctx, action)
	tab.check(err)
	return value
}

// Eval is Get for a JavaScript expression.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Get(tab, chromedp.Evaluate[T](expression))
}

// Requests lists every address that the page has asked for, whether or not it was reached.
func (tab *Tab) Requests() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.requests)
}

// Outside lists the requests for anything but the given host, with its port, and data within the page.
func (tab *Tab) Outside(host string) []string {
	return slices.DeleteFunc(tab.Requests(), func(address string) bool {
		u, err := url.Parse(address)
		return err == nil && (u.Scheme == "data" || u.Host == host)
	})
}

// Show sets the window's width, and its colour scheme: "light" or "dark".
func (tab *Tab) Show(width int64, scheme string) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(width, 900))
	_, err := chromedp.Call(tab.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	tab.check(err)
}

// Overflows reports whether the page is wider than the window.
func (tab *Tab) Overflows() bool {
	tab.t.Helper()
	return Eval[bool](tab, `document.documentElement.scrollWidth > document.documentElement.clientWidth`)
}

// Shot saves a picture of the whole page as name.png, for a person to look at.
func (tab *Tab) Shot(name string) {
	tab.t.Helper()
	if os.Getenv(ShotsVariable) != "" {
		tab.Keep(name+".png", Get(tab, chromedp.FullScreenshot(100)))
	}
}

// Keep saves a file beside the pictures.
func (tab *Tab) Keep(name string, data []byte) {
	tab.t.Helper()
	if dir := os.Getenv(ShotsVariable); dir != "" {
		tab.check(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
}
