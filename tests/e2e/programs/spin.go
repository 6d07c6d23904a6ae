// Computes in goroutines and in C, recovers from a fault, and profiles itself with SIGPROF.
package main

// __attribute__((noinline)) static void spin_in_c(void) { for (volatile long i = 0; i < 200000000; i++); }
import "C"

import (
	"bytes"
	"fmt"
	"os/exec"
	"runtime/pprof"
)

//go:noinline
func spin(done chan uint64) {
	sum := uint64(1)
	for i := uint64(0); i < 300000000; i++ {
		sum = sum*31 + i
	}
	done <- sum
}

func fault() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	var nowhere *int
	return *nowhere == 0
}

func main() {
	done := make(chan uint64)
	go spin(done)
	C.spin_in_c()
	var own bytes.Buffer
	first := <-done
	pprof.StartCPUProfile(&own)
	go spin(done)
	second := <-done
	pprof.StopCPUProfile()
	fmt.Println(first, second, fault(), own.Len() > 0, exec.Command("true").Run())
}
