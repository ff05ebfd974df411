// Package collector sets how often the garbage collector runs.
//
// Importing it puts off the first collection. The libraries' tables alone fill the heap that Go starts with, so one
// would otherwise begin before main does, and take a fifth of a short command's time.
package collector

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// A Target is by how many percent the heap may grow between two collections.
type Target int

// The targets.
const (
	// atStart doubles the heap that Go starts with.
	atStart Target = 200
	// Keeping halves the collector's share where most of what is read stays to the end, for a third more memory.
	Keeping Target = 200
	// Streaming is for where little stays while much passes through.
	Streaming Target = 400
)

// later is the target from the first collection on.
var later atomic.Int64

func init() {
	later.Store(int64(debug.SetGCPercent(int(atStart))))
	garbage := new([64]byte)
	runtime.AddCleanup(garbage, func(struct{}) { debug.SetGCPercent(int(later.Load())) }, struct{}{})
}

// Use holds the collector to a target for the rest of the process.
func Use(t Target) {
	later.Store(int64(t))
	debug.SetGCPercent(int(t))
}
