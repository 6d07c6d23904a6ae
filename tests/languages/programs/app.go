package main

import (
	"sync"
	"syscall"
	"time"
)

var sum int

func small(i int) int { return i * i % 7 } // SITE:small

//go:noinline
func add() {
	for i := 0; i < 100000; i++ {
		sum += small(i) // SITE:add
	}
}

func nap(group *sync.WaitGroup) {
	for i := 0; i < 30; i++ {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 1e7}, nil) // SITE:nap
	}
	group.Done()
}

func main() {
	var group sync.WaitGroup
	group.Add(1)
	go nap(&group)
	for start := time.Now(); time.Since(start) < time.Second; {
		add() // SITE:main
	}
	group.Wait()
}
