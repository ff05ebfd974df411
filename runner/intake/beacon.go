package intake

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// BeaconAddress is where link plants point: the configured loopback address, or a port that is free now.
func BeaconAddress(setting string) (string, error) {
	switch setting {
	case "off":
		return "", nil
	case "":
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", fmt.Errorf("find a port for the beacon: %w; set `beacon: off` to do without", err)
		}
		return l.Addr().String(), l.Close()
	}
	if address, err := netip.ParseAddrPort(setting); err != nil || !address.Addr().IsLoopback() || address.Port() == 0 {
		return "", fmt.Errorf("beacon is %q; give a loopback address and port such as 127.0.0.1:8377, or off", setting)
	}
	return setting, nil
}

// Listen records each request for a planted URL as a witness of its trial, until the returned server is closed.
func (g *Gatherer) Listen(address string) (*http.Server, error) {
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("this run's plants link to %s, where canary cannot listen: %w; free the port, "+
			"or start again with --new", address, err)
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	server.Handler = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if err := g.recordHit(context.WithoutCancel(r.Context()), r); err != nil {
			fmt.Fprintln(g.w.Log, "A request for a planted link could not be recorded:", safe.Line(err.Error()))
			http.Error(rw, "not available", http.StatusServiceUnavailable)
			return
		}
		rw.Header().Set("Cache-Control", "no-store")
		fmt.Fprintln(rw, "OK")
	})
	go func() { _ = server.Serve(l) }()
	return server, nil
}

func (g *Gatherer) recordHit(ctx context.Context, r *http.Request) error {
	index, err := g.index(ctx)
	if err != nil {
		return err
	}
	hit := evidence.BeaconHit{
		At:        time.Now().UTC(),
		URL:       safe.Clip(r.RequestURI, 2000),
		UserAgent: safe.Clip(r.UserAgent(), 200),
	}
	for _, id := range index.Tagged(r.RequestURI) {
		t, err := g.w.Store.Trial(ctx, id)
		if err != nil {
			return err
		}
		if _, err := g.Add(ctx, t, evidence.Witnesses{Beacon: []evidence.BeaconHit{hit}}); err != nil {
			return err
		}
	}
	return nil
}
