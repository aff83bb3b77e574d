package sys

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		groups string
		files  files
		want   int64
	}{
		"no cgroups":       {"", nil, math.MaxInt64},
		"v2 with no limit": {"0::/a\n", files{"a/memory.max": "max"}, math.MaxInt64},
		"v2 namespace":     {"0::/\n", files{"memory.max": "100", "child/memory.max": "1"}, 100},
		"v2 own":           {"0::/a/b:c\n", files{"a/memory.max": "200", "a/b:c/memory.max": "100"}, 100},
		"v2 ancestor":      {"0::/a/b\n", files{"a/memory.max": "100", "a/b/memory.max": "max", "b/memory.max": "1"}, 100},
		"v1 host": {"5:cpu:/b\n4:memory:/a\n0::/\n", files{
			"memory/memory.limit_in_bytes":   "9223372036854771712",
			"memory/a/memory.limit_in_bytes": "100",
			"memory/b/memory.limit_in_bytes": "1",
		}, 100},
		"v1 container": {"4:cpu,memory:/docker/id\n", files{"memory/memory.limit_in_bytes": "100"}, 100},
		"v1 below a container": {"4:memory:/docker/id/a\n", files{
			"memory/memory.limit_in_bytes":   "200",
			"memory/a/memory.limit_in_bytes": "100",
		}, 100},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for path, text := range c.files {
			root["sys/fs/cgroup/"+path] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
