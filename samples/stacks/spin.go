// Writes cpu.pprof, which has inlined frames and a label.
package main

import (
	"context"
	"os"
	"runtime/pprof"
)

func mix(hash, value uint32) uint32 {
	hash = (hash ^ value) * 16777619
	return (hash ^ hash>>7) * 31
}

//go:noinline
func hash(rounds uint32) (value uint32) {
	for i := uint32(0); i < rounds; i++ {
		value = mix(value, i)
	}
	return
}

func main() {
	file, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(file)
	defer pprof.StopCPUProfile()
	hash(100_000_000)
	pprof.Do(context.Background(), pprof.Labels("tenant", "blue"), func(context.Context) {
		hash(200_000_000)
	})
}
