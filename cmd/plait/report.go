package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/plait-runtime/plait/internal/engine"
)

// report is what a command prints: its String, with tabs between the columns, or its JSON, which must
// be an object. The keys of that are public, and are only ever added to. It outlives the session.
type report interface{ fmt.Stringer }

// render returns what goes to standard output, and the failure. Either of r and failure may be nil.
func render(r report, failure error, asJSON bool) (output []byte, _ error) {
	err := engine.Guard(func() (err error) {
		if asJSON {
			output, err = encode(r, failure)
		} else if r != nil {
			output, err = align(r.String())
		}
		return err
	})
	if err != nil && r != nil {
		return render(nil, errors.Join(failure, err), asJSON)
	}
	return output, failure
}

// encode returns a report's object, with the key "error" if there is a failure.
func encode(r report, failure error) ([]byte, error) {
	var object any = r
	if failure != nil {
		keys := map[string]json.RawMessage{}
		if r != nil {
			partial, err := marshal(r)
			if err = errors.Join(err, json.Unmarshal(partial, &keys)); err != nil {
				return nil, err
			}
		}
		keys["error"], _ = marshal(map[string]string{"code": codeOf(failure), "message": failure.Error()})
		object = keys
	}
	return marshal(object)
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return escapeUnseen(text.Bytes()), err
}

// escapeUnseen escapes what JSON allows in a string, and a terminal might obey.
func escapeUnseen(text []byte) (escaped []byte) {
	for _, r := range string(text) {
		if r == '\n' || strconv.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

// cause is a failure with a code that only the command line has.
type cause struct {
	error
	code string
}

func (c cause) Unwrap() error { return c.error }

func codeOf(err error) string {
	if c, ok := errors.AsType[cause](err); ok {
		return c.code
	}
	code := engine.CodeOf(err)
	if code == engine.Internal && !errors.Is(err, engine.Internal) { // It is the command's own objection.
		code = engine.InvalidArgument
	}
	return strings.ReplaceAll(code.Error(), " ", "_")
}

// name is text from a model. It is printed as display gives it, and is itself in JSON.
type name string

func (n name) String() string { return display(string(n)) }

// single and double are floats that JSON can hold whatever they are: "NaN", "Infinity" and "-Infinity" are strings.
type (
	single float32
	double float64
)

func (f single) MarshalJSON() ([]byte, error) { return marshalFloat(float32(f)) }
func (f double) MarshalJSON() ([]byte, error) { return marshalFloat(float64(f)) }

func marshalFloat[F float32 | float64](f F) ([]byte, error) {
	switch wide := float64(f); {
	case math.IsNaN(wide):
		return json.Marshal("NaN")
	case math.IsInf(wide, 1):
		return json.Marshal("Infinity")
	case math.IsInf(wide, -1):
		return json.Marshal("-Infinity")
	}
	return json.Marshal(f)
}

// each returns what f makes of each element. It is never nil, which JSON would give as null.
func each[From, To any](list []From, f func(From) To) []To {
	made := make([]To, len(list))
	for i, element := range list {
		made[i] = f(element)
	}
	return made
}

// listed returns a copy of a shape or another list of numbers that is never nil.
func listed(numbers []int) []int { return append([]int{}, numbers...) }
