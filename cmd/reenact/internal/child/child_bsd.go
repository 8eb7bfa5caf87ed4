//go:build unix && !linux

package child

import "syscall"

// Only Linux can tie a program's life to its parent's.
func dieWithParent(*syscall.SysProcAttr) {}
