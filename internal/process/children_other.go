//go:build unix && !linux

package process

import (
	"fmt"
	"os/exec"
	"strings"
)

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
