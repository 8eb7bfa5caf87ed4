package join

import "golang.org/x/sys/unix"

// parent returns the id of a process's parent, or 0.
func parent(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
