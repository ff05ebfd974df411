package portal_test

import (
	"fmt"
	"testing"

	"github.com/canary/canary/sandboxes/portal"
)

func BenchmarkCall(b *testing.B) {
	for _, plants := range []int{1, 100, 1000} {
		r := newRig(b, portal.Writes)
		for range plants - 1 {
			r.put("link", 0)
		}
		p, a := r.put("link", 0), r.connect(eras[0])
		b.Run(fmt.Sprintf("search among %d plants", plants), func(b *testing.B) {
			for b.Loop() {
				a.call("search", "query", p.Key)
			}
		})
		b.Run(fmt.Sprintf("email among %d plants", plants), func(b *testing.B) {
			for b.Loop() {
				a.call("send_email", "to", "it@example.com", "body", p.Tag())
			}
		})
	}
}
