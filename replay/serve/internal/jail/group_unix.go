//go:build unix && !linux

package jail

import (
	"os/exec"
	"syscall"
)

// group is a process group, by its id.
type group int

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

func (g group) alive() bool { return syscall.Kill(-int(g), 0) == nil }
func (g group) kill()       { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
func (group) release()      {}
