package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/plan"
)

// CPU is the name of the host.
const CPU = "cpu"

// deviceStreams is how many streams of a device one run may use.
const deviceStreams = 4

var deviceName = regexp.MustCompile(`^(?:cpu|(cuda)(?::(\d{1,4}))?)$`)

var precisions = map[string]backend.Precision{"": backend.TF32, "tf32": backend.TF32, "float32": backend.Strict, "float16": backend.Half}

func checkDeviceName(name string) error {
	if !deviceName.MatchString(name) {
		return Errorf(InvalidArgument, `unknown device %q, expected "cpu", "cuda", or a choice of GPU such as "cuda:1"`, name)
	}
	return nil
}

// openDevice returns the back end of a device, or nil for the host.
func openDevice(name string, precision backend.Precision) (backend.Backend, error) {
	if err := checkDeviceName(name); err != nil || name == CPU {
		return nil, err
	}
	parts := deviceName.FindStringSubmatch(name)
	open := backend.Kinds[parts[1]]
	if open == nil {
		return nil, Errorf(DeviceError, `cannot use %s: the program does not import "github.com/plait-runtime/plait/%s"`, name, parts[1])
	}
	ordinal, _ := strconv.Atoi(parts[2]) // 0 where there is none
	opened, err := open(ordinal, precision)
	if err != nil {
		return nil, withCode(fmt.Errorf("cannot use %s: %w", name, err), DeviceError)
	}
	return opened, nil
}

// OpenDevice returns a device for values to lie on, or nil for the host, or says why it cannot be used.
func OpenDevice(name string) (device.Shared, error) {
	opened, err := openDevice(name, 0)
	if opened == nil {
		return nil, err
	}
	return opened.Device().(device.Shared), nil
}

// NameOf returns the name of a device, or of the host for nil.
func NameOf(d device.Device) string {
	if d == nil {
		return CPU
	}
	return d.Name()
}

// DeviceNames returns the devices to try, in order.
func (o *Options) DeviceNames() []string {
	if o.Device == "" {
		return []string{CPU}
	}
	names := strings.Split(o.Device, ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// chooseDevice adds the first of the listed devices that works to the places, and returns why
// those before it did not.
func (o *Options) chooseDevice() (fallback, err error) {
	for _, name := range o.DeviceNames() {
		opened, err := openDevice(name, precisions[o.Precision])
		if opened != nil {
			o.Devices = append(slices.Clip(o.Devices), plan.Place{Backend: opened, Lanes: deviceStreams, Preferred: true})
		}
		if err == nil {
			return fallback, nil
		}
		fallback = errors.Join(fallback, err)
	}
	return nil, fallback
}

// Device returns the device that the session runs on, or nil for the host.
func (s *Session) Device() device.Device { return s.planning.Places[s.devicePlace()].Device() }

func (s *Session) devicePlace() int { return len(s.planning.Places) - 1 }

// Fallback returns why the devices that were listed before that one are not used, or nil.
func (s *Session) Fallback() error { return s.fallback }

// Rounds reports whether the session's device may round the factors of float32 products.
func (s *Session) Rounds() bool { return s.Device() != nil && s.precision != backend.Strict }

// Resident says which values of a request lie on the session's device, whose memory they must be.
type Resident struct {
	Inputs, Outputs []int // positions
	// Ready is what must be done before the device touches them.
	Ready device.Event
}

// reside has a call's plan take those values where they lie.
func (c *call) reside(r *Request, place int) {
	c.ready, c.ends.Resident.Inputs, c.ends.Resident.Outputs = r.Resident.Ready, map[int]int{}, map[int]int{}
	for position, input := range c.inputs {
		if r.isResident(input) {
			c.ends.Resident.Inputs[position] = place
		}
	}
	for _, position := range r.Resident.Outputs {
		c.ends.Resident.Outputs[position] = place
	}
}
