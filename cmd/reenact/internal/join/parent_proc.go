//go:build unix && !darwin

package join

import (
	"bytes"
	"fmt"
	"os"
)

// parent returns the id of a process's parent, or 0.
func parent(pid int) int {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	// The program's name comes first, in brackets, and may itself hold any character.
	var state string
	var ppid int
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &ppid)
	return ppid
}
