package sys

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func systemMemory() int64 {
	limit := cgroupLimit(os.DirFS("/"))
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return limit
	}
	return min(limit, int64(info.Totalram)*int64(info.Unit))
}

// cgroupLimit returns the least memory limit of the process's cgroups, as mounted
// in the usual place. What cannot be read sets no limit.
func cgroupLimit(root fs.FS) int64 {
	limit := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, entry, _ := strings.Cut(strings.TrimSpace(line), ":") // ID:controllers:path
		controllers, group, _ := strings.Cut(entry, ":")
		switch {
		case controllers == "":
			limit = min(limit, leastLimit(root, "sys/fs/cgroup", group, "memory.max"))
		case slices.Contains(strings.Split(controllers, ","), "memory"):
			limit = min(limit, leastLimit(root, "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))
		}
	}
	return limit
}

// leastLimit reads file in group and in each of its ancestors. A container with no
// cgroup namespace sees the host's path, but has only its own part of the tree
// mounted, so leading names are dropped until the path exists.
func leastLimit(root fs.FS, mount, group, file string) int64 {
	names := strings.Split(path.Clean("/"+group), "/")[1:]
	for ; len(names) > 0; names = names[1:] {
		if _, err := fs.Stat(root, path.Join(mount, path.Join(names...))); err == nil {
			break
		}
	}
	limit := int64(math.MaxInt64)
	for depth := range len(names) + 1 {
		text, _ := fs.ReadFile(root, path.Join(mount, path.Join(names[:depth]...), file))
		if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil { // "max" is none
			limit = min(limit, n)
		}
	}
	return limit
}
