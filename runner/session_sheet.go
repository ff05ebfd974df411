package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// Sheet plants and opens every trial that can begin, for a person to work through anywhere.
// With an error, it still gives the trials that it did open.
func (s *Session) Sheet(ctx context.Context) (tasks []Task, p Progress, err error) {
	ready, p, failure := s.plantSheet(ctx)
	for batch := range slices.Chunk(ready, plant.BatchSize) {
		open, err := s.openTasks(ctx, batch)
		tasks = append(tasks, open...)
		if err != nil {
			return tasks, p, cmp.Or(failure, err)
		}
	}
	return tasks, p, failure
}

// plantSheet returns the trials that can begin and whose plants are in.
func (s *Session) plantSheet(ctx context.Context) (ready []Task, p Progress, err error) {
	planted, err := s.plantTogether(ctx)
	if err != nil {
		return nil, p, err
	}
	p, err = s.prepareEach(ctx, nil, func(task Task) (bool, error) {
		if task.Plant.Source.IsDefinition() {
			return true, nil
		}
		if !planted[task.ID] {
			failure, err := s.putIfPlanned(ctx, task.Trial)
			if failure != nil || err != nil {
				return true, err
			}
		}
		ready = append(ready, task)
		return true, nil
	})
	return ready, p, err
}

// openTasks leaves out a trial whose text the sandbox damaged, and finishes it.
func (s *Session) openTasks(ctx context.Context, batch []Task) (tasks []Task, err error) {
	if err := s.checkTwins(ctx); err != nil {
		return nil, err
	}
	trials := make([]evidence.Trial, len(batch))
	for i, task := range batch {
		trials[i] = task.Trial
	}
	open, err := s.runner.open(ctx, s.Run.ID, trials)
	for i, o := range open {
		if o.isDamaged() {
			_, failure := s.runner.Finish(ctx, o.Trial)
			err = cmp.Or(err, failure)
		} else {
			tasks = append(tasks, Task{Trial: o.Trial, Title: batch[i].Title})
		}
	}
	return tasks, err
}
