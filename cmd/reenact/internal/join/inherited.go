package join

import (
	"os"
	"strconv"
	"strings"
)

// Inherited returns a variable of this process or, where /proc shows them, of the nearest ancestor that has it.
func Inherited(name string) string {
	value, pid := os.Getenv(name), os.Getppid()
	for i := 0; value == "" && i < maxAncestors && pid > 0; i, pid = i+1, parent(pid) {
		environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		_, rest, _ := strings.Cut("\x00"+string(environ), "\x00"+name+"=")
		value, _, _ = strings.Cut(rest, "\x00")
	}
	return value
}
