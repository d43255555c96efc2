// Core times the runs of a tiny model with no interface between, as calls.py describes.
//
// It is implementation, not public API.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

const blocks, runs = 200, 200

func main() {
	session, err := engine.Open(os.Args[1], engine.Options{Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	request := engine.Request{Inputs: []*tensor.Tensor{tensor.Vector[float32](1, 2, 3, 4)}}
	run := func() {
		if _, err := session.Run(context.Background(), &request); err != nil {
			log.Fatal(err)
		}
	}
	report("new", run)

	y := make([]byte, 16)
	request.Alloc = func(int, tensor.Type, tensor.Shape, int) ([]byte, error) { return y, nil }
	report("kept", run)
}

func report(way string, run func()) {
	best := time.Duration(math.MaxInt64)
	for range blocks {
		start := time.Now()
		for range runs {
			run()
		}
		best = min(best, time.Since(start))
	}
	fmt.Println(way, best.Nanoseconds()/runs)
}
