//go:build unix

package join

import (
	"fmt"
	"os"
	"syscall"
)

// folder ignores TMPDIR and HOME, which the two ends need not agree on.
func folder() string { return fmt.Sprintf("/tmp/reenact-%d", os.Getuid()) }

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a folder that only you can enter", dir)
	}
	return nil
}
