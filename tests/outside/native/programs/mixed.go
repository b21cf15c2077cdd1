// Time in Go's own code, which has .debug_frame, and in C's, which has .eh_frame.
package main

/*
static volatile unsigned long sink;
__attribute__((noinline)) static void churn(int rounds) { for (int i = 0; i < rounds; i++) sink += i; }
__attribute__((noinline)) static void grind(int rounds) { churn(rounds); sink++; }
*/
import "C"

import "sort"

//go:noinline
func shuffle(values []int) {
	for i := range values {
		values[i] = i * 7919 % 10007
	}
	sort.Ints(values)
}

func main() {
	values := make([]int, 20000)
	for round := 0; round < 150; round++ {
		shuffle(values)
		C.grind(1000000)
	}
}
