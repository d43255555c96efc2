package workers

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// goProcessors is read before the C library raises GOMAXPROCS.
var goProcessors = runtime.GOMAXPROCS(0)

// Processors returns how many the process may use, given its affinity and its container's quota,
// unless GOMAXPROCS is set.
var Processors = sync.OnceValue(func() int {
	if os.Getenv("GOMAXPROCS") != "" {
		return goProcessors
	}
	// Go heeds a quota too, but not one of under two processors, nor that of an enclosing group.
	return min(goProcessors, quota(os.DirFS("/")))
})

// quota returns the processors' worth of time, rounded up, that the process's control groups allow.
func quota(root fs.FS) int {
	read := func(parts ...string) string {
		text, _ := fs.ReadFile(root, path.Join(parts...)) // What is absent sets no quota.
		return string(text)
	}
	least := math.MaxInt
	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), "cpu") {
			continue
		}
		// A container may see its own group as the top one, whatever its name outside.
		top := path.Join("sys/fs/cgroup", controllers)
		for folder := path.Join(top, group); strings.HasPrefix(folder, top); folder = path.Dir(folder) {
			var time, period int
			v2, v1 := read(folder, "cpu.max"), read(folder, "cpu.cfs_quota_us")+read(folder, "cpu.cfs_period_us")
			if _, err := fmt.Sscan(v2+v1, &time, &period); err == nil && time > 0 && period > 0 {
				least = min(least, (time+period-1)/period)
			}
		}
	}
	return least
}
