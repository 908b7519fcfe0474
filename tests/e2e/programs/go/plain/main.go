// Waits, or dies, in each of the ways that take a goroutine's thread to another stack.
package main

import (
	"os"
	"runtime/debug"
	"sync"
	"time"
)

var nowhere *int

//go:noinline
func grow(depth int) int {
	return grow(depth+1) + 1 // @main.grow
}

//go:noinline
func act(how string) {
	switch how {
	case "wait":
		os.Stdout.WriteString("ready\n")
		os.Stdin.Read(make([]byte, 1)) // @wait
	case "clock":
		os.Stdout.WriteString("ready\n")
		for start := time.Now(); time.Since(start) < time.Minute; { // @clock
		}
	case "fault":
		*nowhere = 1 // @fault
	case "fatal":
		new(sync.Mutex).Unlock() // @fatal
	case "overflow":
		debug.SetMaxStack(16 << 10)
		grow(0) // @overflow
	}
}

func inner(how string) {
	act(how) // @main.inner
}

func outer(how string) {
	inner(how) // @main.outer
}

func main() {
	outer(os.Args[1]) // @main.main
}
