package workers

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestTheQuotaIsTheLeastOfTheProcesssGroups(t *testing.T) {
	const v1 = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1\n0::/\n"
	type files = map[string]string
	for name, c := range map[string]struct {
		groups string
		files  files
		want   int
	}{
		"no groups":                {"", nil, math.MaxInt},
		"no quota":                 {"0::/\n", files{"cpu.max": "max 100000\n"}, math.MaxInt},
		"half a processor":         {"0::/\n", files{"cpu.max": "50000 100000\n"}, 1},
		"a part counts as a whole": {"0::/\n", files{"cpu.max": "250000 100000\n"}, 3},
		"an enclosing group":       {"0::/pod/app\n", files{"pod/app/cpu.max": "800000 100000\n", "pod/cpu.max": "200000 100000\n"}, 2},
		"another's group":          {"0::/app\n", files{"other/cpu.max": "100000 100000\n"}, math.MaxInt},
		"version 1, no quota":      {v1, files{"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, math.MaxInt},
		"version 1, seen from inside": {
			v1, files{"cpu,cpuacct/cpu.cfs_quota_us": "400000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, 4,
		},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for path, text := range c.files {
			root["sys/fs/cgroup/"+path] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, c.want, quota(root), name)
	}
}
