//go:build unix

package child

import (
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

var forwarded = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// prepare gives the program a process group of its own, so that signals reach what
// it starts too. At a terminal it stays in ours, or it could not read the keys.
func prepare(cmd *exec.Cmd) {
	atTerminal := slices.ContainsFunc([]int{0, 1, 2}, term.IsTerminal)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !atTerminal}
	dieWithParent(cmd.SysProcAttr)
}

func forward(cmd *exec.Cmd, s os.Signal) {
	switch {
	case cmd.SysProcAttr.Setpgid:
		_ = syscall.Kill(-cmd.Process.Pid, s.(syscall.Signal))
	case (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground():
		// The terminal has sent it to the whole group, and to many agents a second Ctrl-C means quit.
	default:
		_ = cmd.Process.Signal(s)
	}
}

func inForeground() bool {
	return slices.ContainsFunc([]int{0, 1, 2}, func(fd int) bool {
		group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		ours, _ := unix.Getpgid(0)
		return err == nil && group == ours
	})
}

func killLeftovers(cmd *exec.Cmd) {
	if cmd.SysProcAttr.Setpgid {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}
