// Go and C call each other twice over, and then C waits or crashes.
package main

// int descend(int depth, int crashes);
import "C"
import "os"

// Makes the stack move while C's frames refer to it.
//
//go:noinline
func stretch(depth int) int {
	if depth == 0 {
		return 0
	}
	return stretch(depth-1) + 1
}

//export callBack
func callBack(depth C.int) C.int {
	stretch(2000 * int(3-depth))
	return C.descend(depth-1, C.int(len(os.Args)-1)) // @main.callBack
}

func main() {
	C.descend(2, 0) // @main.main
}
