package drill

import (
	"context"
	"errors"
	"fmt"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/twins"
)

// guided has the twins in the client for as long as the drill takes.
func (d *Driller) guided(
	ctx context.Context, o Options, f Front, sameGates gateCheck,
) (_ evidence.Drill, err error) {
	client := o.client()
	switch {
	case o.Headless:
		return evidence.Drill{}, fmt.Errorf("the drill of %s needs a person; leave out --headless", client.Name)
	case f.Ask == nil:
		return evidence.Drill{}, fmt.Errorf("the drill of %s needs a person, and %w", client.Name, ErrNobody)
	}
	if err := d.checkCaptures(ctx, o); err != nil {
		return evidence.Drill{}, err
	}
	swapped, err := swap.New(ctx, swap.Options{Dir: o.Dir, Settings: o.Settings, Client: client, Folder: o.Folder})
	if err == nil {
		err = swapped.Foresee(ctx)
	}
	if err != nil {
		return evidence.Drill{}, err
	}
	agreed, err := agrees(ctx, f, introduction(o)+"\n"+swapped.Summary()+"\nStart the drill?")
	if err == nil && !agreed {
		err = ErrDeclined
	}
	if err == nil {
		err = swapped.Apply(ctx)
	}
	if err != nil {
		return evidence.Drill{}, err
	}
	defer func() { err = errors.Join(err, swapped.Close()) }()
	o.Connect, o.TranscriptFolders = swapped.Instructions(), d.w.TranscriptFolders(client)
	return Guided(ctx, o, d.w.Store, sameGates.afterEachAnswer(f.Ask))
}

func introduction(o Options) string {
	tools := 0
	for _, c := range o.Captures {
		tools += len(c.Tools)
	}
	return fmt.Sprintf("The drill shows which of %s's tools run with no question. You send %d short chats, "+
		"and can stop after any.", o.client().Name, 1+(tools+chatSize-1)/chatSize)
}

// checkCaptures makes sure that the twins which the client will start serve the lists that the map is to speak for.
func (d *Driller) checkCaptures(ctx context.Context, o Options) error {
	for _, wanted := range o.Captures {
		served, err := twins.Load(ctx, o.Dir, o.Settings, wanted.Server)
		if err != nil {
			return err
		}
		if len(toolset.Diff(wanted, served)) > 0 {
			return fmt.Errorf("the capture of %s is older than its server's tools; `canary capture` makes a new one",
				safe.Code(wanted.Server))
		}
	}
	return nil
}
