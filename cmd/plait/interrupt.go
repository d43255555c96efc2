package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plait-runtime/plait/internal/engine"
)

// makesFiles says that the action has begun a file, which only it can finish or take away.
var makesFiles atomic.Bool

// perform does an action, and returns its output. After Ctrl-C or its like, it does not return.
func perform(do func(ctx context.Context) (report, error), asJSON bool) (output []byte, err error) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var r report
		err = engine.Guard(func() (err error) {
			r, err = do(ctx)
			return err
		})
		output, err = render(r, err, asJSON)
	}()

	select {
	case <-done:
		signal.Stop(signals)
		return output, err
	case s := <-signals:
		signal.Stop(signals) // A second one does not wait.
		cancel()
		// Opening a model cannot be cancelled, and leaves nothing behind.
		if makesFiles.Load() {
			<-done
		}
		conclude(render(nil, cause{errors.New("interrupted"), "interrupted"}, asJSON))
		// A shell leaves a loop or a script only if its child has died of the signal.
		_ = syscall.Kill(os.Getpid(), s.(syscall.Signal))
		time.Sleep(time.Second) // Another thread takes it, and none does in a container's first process.
		os.Exit(128 + int(s.(syscall.Signal)))
		return nil, nil
	}
}

// watchWriting returns what watches a file being written: it shows the progress, and stops at Ctrl-C.
func watchWriting(ctx context.Context, path string) func(bytes int) error {
	var written atomic.Uint64
	return func(bytes int) error {
		if written.Add(uint64(bytes)) == 0 {
			makesFiles.Store(true)
			progress.follow(func() string { return "Writing " + baseName(path) + ": " + humanize.IBytes(written.Load()) })
		}
		return ctx.Err()
	}
}
