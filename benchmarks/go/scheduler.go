//go:build ignore

// The twin of Workloads.java: scheduler WORKLOAD SIZE prints one figure.
package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	operations = 1_000_000
	wakes      = 50
)

func together(count int, body func()) {
	var group sync.WaitGroup
	group.Add(count)
	for range count {
		go func() {
			body()
			group.Done()
		}()
	}
	group.Wait()
}

func cpuNanos() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func cpuEach(count int, body func()) float64 {
	before := cpuNanos()
	together(count, body)
	return float64(cpuNanos()-before) / float64(wakes*count)
}

// limited stands for errgroup, which is not in the standard library.
func limited(limit int) {
	var group sync.WaitGroup
	permits := make(chan struct{}, limit)
	for range operations {
		permits <- struct{}{}
		group.Add(1)
		go func() {
			<-permits
			group.Done()
		}()
	}
	group.Wait()
}

// lateness is the 99th percentile, in microseconds, of how late a sleep ends.
func lateness(sleep time.Duration, sleeps, percentile int) float64 {
	late := make([]time.Duration, 0, sleeps)
	for begun := time.Now(); len(late) < sleeps && time.Since(begun) < 4*time.Second; {
		start := time.Now()
		time.Sleep(sleep)
		late = append(late, time.Since(start)-sleep)
	}
	slices.Sort(late)
	return float64(late[(len(late)-1)*percentile/100]) / 1e3
}

func measure(workload string, size int) float64 {
	start := time.Now()
	switch workload {
	case "yield":
		together(size, func() {
			for range operations / size {
				runtime.Gosched()
			}
		})
	case "sleepers":
		return cpuEach(size, func() {
			for range wakes {
				time.Sleep(time.Millisecond)
			}
		})
	case "tickers":
		return cpuEach(size, func() {
			ticker := time.NewTicker(time.Millisecond)
			defer ticker.Stop()
			for range wakes {
				<-ticker.C
			}
		})
	case "err-group":
		limited(size)
	case "lateness":
		return lateness(time.Duration(size)*time.Microsecond, 200, 99)
	default:
		for range operations / size {
			together(size, func() {})
		}
	}
	return float64(time.Since(start)) / operations
}

func startSpinners(count int) {
	for range count {
		go func() {
			for {
			}
		}()
	}
}

func main() {
	size, _ := strconv.Atoi(os.Args[2])
	switch os.Args[1] {
	case "spinners":
		startSpinners(size)
		for begun := time.Now(); time.Since(begun) < 2*time.Second; {
			time.Sleep(50 * time.Microsecond)
		}
		fmt.Println(lateness(time.Millisecond, 2000, 99))
		return
	}
	measure(os.Args[1], size)
	samples := []float64{measure(os.Args[1], size), measure(os.Args[1], size), measure(os.Args[1], size)}
	slices.Sort(samples)
	fmt.Println(samples[1])
}
