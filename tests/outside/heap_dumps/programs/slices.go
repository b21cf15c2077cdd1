// Writes one heap profile as text and as a protocol buffer.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

func slice(size int) []byte { return make([]byte, size) }

func main() {
	runtime.MemProfileRate = 4096
	for range 1000 {
		kept = append(kept, slice(2048))
	}
	runtime.GC()
	for debug, name := range []string{"heap.pprof", "heap.txt"} {
		file, _ := os.Create(name)
		pprof.Lookup("heap").WriteTo(file, debug)
	}
}
