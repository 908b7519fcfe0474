// The probes of include/probe.h in Go: each constant spells its probe in an instruction.
package main

var calls, sink uint64

func leaf() {
	calls++ // The first instruction of an inlined call counts as the caller's.
	sink = 0x31343a45424f5250 // @41.0 main.leaf
}

func mid() {
	leaf() // @41.1 main.mid
}

//go:noinline
func entry() {
	mid() // @41.2 main.entry
}

func main() {
	entry()
	println(sink)
}
