package workers

// pause tells the processor that this thread is spinning.
func pause()
