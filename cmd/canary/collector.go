package main

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// The garbage collector's targets: by how many percent the heap may grow before it runs again.
const (
	// gcAtStart lets a short command end before the first collection, which would be a fifth of its time.
	gcAtStart = 200
	// gcForScoring halves the collector's share where most of what is read stays to the end, for a third more memory.
	gcForScoring = 200
	// gcForStreaming is for where little stays while much passes through.
	gcForStreaming = 400
)

// gcTarget holds from the first collection on.
var gcTarget atomic.Int64

func setGCTarget(percent int) {
	gcTarget.Store(int64(percent))
	debug.SetGCPercent(percent)
}

// delayFirstCollection is needed since the libraries' tables alone nearly fill the heap that Go starts with.
func delayFirstCollection() {
	gcTarget.Store(int64(debug.SetGCPercent(gcAtStart)))
	garbage := new([64]byte)
	runtime.AddCleanup(garbage, func(struct{}) { debug.SetGCPercent(int(gcTarget.Load())) }, struct{}{})
}
