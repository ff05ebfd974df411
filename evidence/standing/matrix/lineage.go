package matrix

import (
	"cmp"
	"slices"

	"github.com/canary/canary/evidence"
)

// link gives each group that is no longer in use the one that replaced it.
func (b *builder) link() {
	for _, g := range b.groups {
		if g.inUse || g.setup.Scripted {
			continue
		}
		later := slices.DeleteFunc(slices.Clone(b.groups), func(other *group) bool {
			return !sameLine(g, other) || (!other.inUse && !other.last().After(g.last()))
		})
		g.next = cmp.Or(b.nearest(g, later), b.heirOf(g))
	}
}

func sameLine(g, other *group) bool {
	return other != g && !other.setup.Scripted && other.setup.Mode() == g.setup.Mode()
}

// nearest picks the candidate that most likely took g's place, or whose place g took. One that ran beside g, as
// another model of a matrix does, comes last.
// Then the client weighs most, then the model, and then being close in time.
func (b *builder) nearest(g *group, candidates []*group) (best *group) {
	least := 0
	for _, other := range candidates {
		distance := 0
		for _, differs := range []bool{
			ranBeside(g, other),
			g.setup.Client.Value != other.setup.Client.Value,
			!sameModel(&g.setup, &other.setup),
		} {
			distance *= 2
			if differs {
				distance++
			}
		}
		if best == nil || distance < least || (distance == least && closerInTime(g, other, best)) {
			best, least = other, distance
		}
	}
	return best
}

// sameModel goes by the logs or, where a name stands for another model than it did, by the name.
func sameModel(a, b *evidence.Setup) bool {
	return a.Model.Value == b.Model.Value || a.Fact(evidence.ModelFact) == b.Fact(evidence.ModelFact)
}

func closerInTime(g, one, other *group) bool {
	if one.last().IsZero() || other.last().IsZero() {
		return other.last().IsZero() && !one.last().IsZero()
	}
	return one.last().Sub(g.last()).Abs() < other.last().Sub(g.last()).Abs()
}

// ranBeside reports whether one run tested both, under different names for their models.
func ranBeside(g, other *group) bool {
	if len(g.entries) == 0 || len(other.entries) == 0 {
		return false
	}
	one, another := g.entries[len(g.entries)-1], other.entries[0]
	return one.AskedModel != another.AskedModel &&
		slices.Contains(one.run.Models, one.AskedModel) && slices.Contains(one.run.Models, another.AskedModel)
}

// line is g and the groups that replaced it, in order. The last is in use, unless none is in that mode.
func (g *group) line() (groups []*group) {
	for ; g != nil; g = g.next {
		groups = append(groups, g)
	}
	return groups
}

// successor is the group in use that stands in g's place, or nil.
func (g *group) successor() *group {
	line := g.line()
	if last := line[len(line)-1]; last.inUse {
		return last
	}
	return nil
}

// predecessors are the groups no longer in use that g's results are to replace, the latest first:
// its own line, then the rest of its mode.
func (b *builder) predecessors(g *group) []*group {
	var own, others []*group
	for _, other := range b.groups {
		switch {
		case other.inUse || !sameLine(g, other):
		case other.successor() == g:
			own = append(own, other)
		default:
			others = append(others, other)
		}
	}
	return append(own, others...)
}
