package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/cuda"
	"github.com/plait-runtime/plait/internal/engine"
)

func doctorCommand() (*cobra.Command, action) {
	var options engine.Options
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what Plait can use on this machine, and why not",
		Long: `Say what Plait can use on this machine: kernels, threads, memory and GPUs. It runs a test kernel on
each GPU, and gives the cause for what cannot be used. It fails only if --device names nothing that works.`,
		Example: `  plait doctor
  if plait doctor --device cuda > /dev/null; then echo "A GPU works."; fi
  plait doctor --json | jq .cuda`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	required := deviceFlag
	required.usage = "fail unless this `DEVICE` works, or one of a list such as cuda:0,cuda:1"
	addOptionFlags(command, &options, required)
	return command, func(context.Context, []string) (report, error) {
		d := diagnosis{Version: engine.Version, Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH}
		d.CPU = lookAtProcessor()
		var err error
		if d.Memory, err = lookAtMemory(); err != nil {
			return nil, err
		}
		progress.show("Trying the GPUs")
		d.CUDA = lookAtCUDA()
		return d, d.CUDA.check(options.DeviceNames())
	}
}

type diagnosis struct {
	Version string         `json:"version"`
	Go      string         `json:"go"`
	System  string         `json:"system"`
	CPU     processorFound `json:"cpu"`
	Memory  memoryFound    `json:"memory"`
	CUDA    cudaFound      `json:"cuda"`
}

type processorFound struct {
	Model      string `json:"model"`
	Kernels    string `json:"kernels"`
	Cause      string `json:"cause,omitempty"` // of plain kernels
	Processors int    `json:"processors"`      // by the affinity
	Threads    int    `json:"threads"`
}

func lookAtProcessor() processorFound {
	p := processorFound{Model: cpuid.CPU.BrandName, Processors: runtime.NumCPU(), Threads: workers.Processors()}
	p.Kernels, p.Cause = cpu.Kernels()
	return p
}

// memoryFound has 0 for a limit that is not set.
type memoryFound struct {
	Machine      uint64 `json:"machine_bytes"`
	Container    uint64 `json:"container_limit_bytes,omitempty"`
	AddressSpace uint64 `json:"address_space_limit_bytes,omitempty"`
}

func lookAtMemory() (m memoryFound, err error) {
	var machine unix.Sysinfo_t
	var addresses unix.Rlimit
	if err := cmp.Or(unix.Sysinfo(&machine), unix.Getrlimit(unix.RLIMIT_AS, &addresses)); err != nil {
		return m, err
	}
	m.Machine = machine.Totalram * uint64(machine.Unit)
	m.Container, _ = memlimit.FromCgroup() // It fails where there is no limit, or no control group to be seen.
	if addresses.Cur != unix.RLIM_INFINITY {
		m.AddressSpace = addresses.Cur
	}
	return m, nil
}

type cudaFound struct {
	Driver  string     `json:"driver"`
	Version string     `json:"version,omitempty"`
	Cause   string     `json:"cause,omitempty"` // of there being no GPUs
	GPUs    []gpuFound `json:"gpus"`
}

type gpuFound struct {
	Device          string `json:"device"`
	Model           name   `json:"model"`
	Capability      string `json:"compute_capability"`
	Multiprocessors int    `json:"multiprocessors"`
	Memory          uint64 `json:"memory_bytes"`
	Free            uint64 `json:"free_bytes,omitempty"`
	Usable          bool   `json:"usable"`
	Cause           string `json:"cause,omitempty"`
}

func lookAtCUDA() cudaFound {
	survey := cuda.Look()
	found := cudaFound{survey.Driver, survey.Version, messageOf(survey.Err), []gpuFound{}}
	for ordinal, g := range survey.GPUs {
		found.GPUs = append(found.GPUs, gpuFound{
			Device: fmt.Sprint("cuda:", ordinal), Model: name(g.Model), Capability: fmt.Sprintf("%d.%d", g.Capability/10, g.Capability%10),
			Multiprocessors: g.Multiprocessors, Memory: uint64(g.Memory), Free: uint64(g.Unused), Usable: g.Err == nil, Cause: messageOf(g.Err),
		})
	}
	return found
}

// check fails unless one of the devices opens and, if it is a GPU, has run the test kernel.
func (c cudaFound) check(devices []string) (failures error) {
	for _, wanted := range devices {
		opened, err := engine.OpenDevice(wanted)
		for _, g := range c.GPUs {
			if opened != nil && opened.Name() == g.Device && !g.Usable {
				err = engine.Errorf(engine.DeviceError, "cannot use %s: %s", wanted, g.Cause)
			}
		}
		if err == nil {
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (d diagnosis) String() string {
	var text strings.Builder
	row := func(title, format string, args ...any) {
		fmt.Fprintf(&text, "  %s\t%s\n", title, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&text, "Plait %s, for %s, built with %s\n", d.Version, d.System, d.Go)

	text.WriteString("\nProcessor\n")
	row("Model", "%s", display(cmp.Or(d.CPU.Model, "unknown")))
	if d.CPU.Cause == "" {
		row("Kernels", "%s", d.CPU.Kernels)
	} else {
		row("Kernels", "%s, which are many times slower: %s", d.CPU.Kernels, d.CPU.Cause)
	}
	if d.CPU.Threads == d.CPU.Processors {
		row("Threads", "%d, one for each processor that the process may use", d.CPU.Threads)
	} else {
		row("Threads", "%d, by a container's quota or GOMAXPROCS; the process may use %d processors", d.CPU.Threads, d.CPU.Processors)
	}

	text.WriteString("\nMemory\n")
	row("Machine", "%s", humanize.IBytes(d.Memory.Machine))
	row("Container's limit", "%s", limit(d.Memory.Container))
	row("Address space limit", "%s", limit(d.Memory.AddressSpace))

	text.WriteString("\nCUDA\n")
	if d.CUDA.Cause != "" {
		row("Driver", "%s", display(d.CUDA.Driver))
		row("Not usable", "%s", display(d.CUDA.Cause))
	} else {
		row("Driver", "%s, for CUDA %s", display(d.CUDA.Driver), d.CUDA.Version)
	}
	for _, g := range d.CUDA.GPUs {
		row(g.Device, "%s, compute capability %s, %d multiprocessors, %s", g.Model, g.Capability, g.Multiprocessors, humanize.IBytes(g.Memory))
		if g.Usable {
			row("", "a test kernel ran; %s are free", humanize.IBytes(g.Free))
		} else {
			row("", "not usable: %s", display(g.Cause))
		}
	}
	return text.String()
}

func limit(bytes uint64) string {
	if bytes == 0 {
		return "none"
	}
	return humanize.IBytes(bytes)
}
