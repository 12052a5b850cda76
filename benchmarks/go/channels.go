// Runs one workload and prints its cost: channels WORKLOAD NUMBER...
// Each is the twin of one in dev.heddle.benchmarks.channels.Workloads.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const grain = 512

func main() {
	var numbers []int
	for _, argument := range os.Args[2:] {
		number, err := strconv.Atoi(argument)
		if err != nil {
			log.Fatal(err)
		}
		numbers = append(numbers, number)
	}
	fmt.Println(cost(os.Args[1], numbers))
}

func cost(name string, numbers []int) float64 {
	switch name {
	case "ping-pong":
		return 2 * timeBatches(func(hops int) { ring(2, hops, false) })
	case "timed-ping-pong":
		return 2 * timeBatches(func(hops int) { ring(2, hops, true) })
	case "ring":
		batch := func(hops int) { ring(numbers[0], hops, false) }
		if numbers[0] > grain {
			return timeRuns(batch, 20*numbers[0], 2)
		}
		return timeBatches(batch)
	case "pipeline":
		return timeBatches(func(items int) { pipeline(time.Duration(numbers[0])*time.Microsecond, items) }) / 1000
	case "flow":
		return timeBatches(func(items int) { flow(numbers[0], numbers[1], numbers[2], items) })
	case "select":
		return timeBatches(func(items int) { selectOver(numbers[0], numbers[1], items) })
	case "skynet":
		return timeSized(skynet, numbers[0]) * 0.9
	case "parked":
		return parkedBytes(200_000)
	case "timers-stop":
		return timeSized(stopTimers, numbers[0])
	case "timers-fire":
		return timeSized(fireTimers, numbers[0])
	case "contexts":
		return timeSized(func(size int) { contextTree(size, numbers[1] != 0) }, numbers[0])
	}
	log.Fatal("no workload named ", name)
	return 0
}

func timeBatches(batch func(int)) float64 {
	operations := grain
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		fitting := int(80e6 / timeOne(batch, operations))
		operations = max(grain, min(fitting, operations*4)) / grain * grain
	}
	return timeRuns(batch, operations, 0)
}

func timeSized(batch func(int), size int) float64 {
	return timeRuns(batch, size, 1+300_000/size)
}

func timeRuns(batch func(int), operations, warmUps int) float64 {
	costs := make([]float64, 5)
	for run := -warmUps; run < len(costs); run++ {
		costs[max(run, 0)] = timeOne(batch, operations)
	}
	slices.Sort(costs)
	return costs[len(costs)/2]
}

func timeOne(batch func(int), operations int) float64 {
	start := time.Now()
	batch(operations)
	return float64(time.Since(start)) / float64(operations)
}

func together(members, expected int, member func(int) int) {
	var sum atomic.Int64
	var finished sync.WaitGroup
	finished.Add(members)
	for self := range members {
		go func() {
			sum.Add(int64(member(self)))
			finished.Done()
		}()
	}
	finished.Wait()
	if sum.Load() != int64(expected) {
		log.Fatalf("the sum is %d, not %d", sum.Load(), expected)
	}
}

func channels(count, capacity int) []chan int {
	all := make([]chan int, count)
	for index := range all {
		all[index] = make(chan int, capacity)
	}
	return all
}

func sumBelow(count int) int { return count * (count - 1) / 2 }

func ring(size, hops int, timed bool) {
	links := channels(size, 0)
	together(size, sumBelow(hops), func(self int) (sum int) {
		in, out := links[self], links[(self+1)%size]
		timer := time.NewTimer(time.Hour)
		if self == 0 {
			out <- 0
		}
		for hop := (self + size - 1) % size; hop < hops; hop += size {
			var value int
			if timed {
				timer.Reset(time.Hour)
				select {
				case value = <-in:
				case <-timer.C:
				}
			} else {
				value = <-in
			}
			sum += value
			if hop+1 < hops {
				out <- value + 1
			}
		}
		return sum
	})
}

func pipeline(each time.Duration, items int) {
	channel := make(chan int)
	together(2, sumBelow(items), func(stage int) (sum int) {
		for item := range items {
			if stage == 0 {
				work(each)
				channel <- item
			} else {
				sum += <-channel
				work(each)
			}
		}
		return sum
	})
}

var origin = time.Now()

func work(duration time.Duration) {
	for start := time.Since(origin); time.Since(origin)-start < duration; {
	}
}

func flow(producers, consumers, capacity, items int) {
	channel := make(chan int, capacity)
	together(producers+consumers, producers*sumBelow(items/producers), func(self int) int {
		if self < producers {
			return produce(channel, items/producers)
		}
		return consume(channel, items/consumers)
	})
}

func produce(channel chan int, items int) int {
	for item := range items {
		channel <- item
	}
	return 0
}

func consume(channel chan int, items int) (sum int) {
	for range items {
		sum += <-channel
	}
	return sum
}

func selectOver(width, capacity, items int) {
	c := channels(width, capacity)
	together(width+1, width*sumBelow(items/width), func(self int) (sum int) {
		if self < width {
			return produce(c[self], items/width)
		}
		if width > 8 {
			return mergeByReflection(c, items)
		}
		for range items {
			var value int
			if width == 2 {
				select {
				case value = <-c[0]:
				case value = <-c[1]:
				}
			} else {
				select {
				case value = <-c[0]:
				case value = <-c[1]:
				case value = <-c[2]:
				case value = <-c[3]:
				case value = <-c[4]:
				case value = <-c[5]:
				case value = <-c[6]:
				case value = <-c[7]:
				}
			}
			sum += value
		}
		return sum
	})
}

func mergeByReflection(sources []chan int, items int) (sum int) {
	var cases []reflect.SelectCase
	for _, source := range sources {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(source)})
	}
	for range items {
		_, value, _ := reflect.Select(cases)
		sum += int(value.Int())
	}
	return sum
}

func skynet(leaves int) {
	together(1, sumBelow(leaves), func(int) int { return subtree(0, leaves) })
}

func subtree(first, leaves int) int {
	if leaves == 1 {
		return first
	}
	results := make(chan int, 10)
	share := leaves / 10
	for child := range 10 {
		go func() { results <- subtree(first+child*share, share) }()
	}
	return consume(results, 10)
}

// Only the first run counts, since Go keeps and reuses the records of finished goroutines.
func parkedBytes(goroutines int) float64 {
	channel := make(chan int)
	before := usedMemory()
	var started sync.WaitGroup
	started.Add(goroutines)
	for range goroutines {
		go func() {
			started.Done()
			<-channel
		}()
	}
	started.Wait()
	bytes := (usedMemory() - before) / float64(goroutines)
	close(channel)
	return bytes
}

func usedMemory() float64 {
	time.Sleep(150 * time.Millisecond)
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

func stopTimers(count int) {
	timers := make([]*time.Timer, count)
	for index := range timers {
		timers[index] = time.AfterFunc(time.Hour+time.Duration(index%1000)*time.Millisecond, func() {})
	}
	for _, timer := range timers {
		timer.Stop()
	}
}

func fireTimers(count int) {
	var fired sync.WaitGroup
	fired.Add(count)
	for index := range count {
		time.AfterFunc(time.Duration(index%1000)*10*time.Microsecond, fired.Done)
	}
	fired.Wait()
}

func contextTree(size int, timed bool) {
	together(1, size, func(int) (cancelled int) {
		tree := make([]context.Context, size)
		var cancelRoot context.CancelFunc
		tree[0], cancelRoot = context.WithCancel(context.Background())
		for index := 1; index < size; index++ {
			if parent := tree[(index-1)/10]; timed {
				tree[index], _ = context.WithTimeout(parent, time.Duration(2*size-index)*time.Second)
			} else {
				tree[index], _ = context.WithCancel(parent)
			}
		}
		cancelRoot()
		for _, each := range tree {
			if each.Err() != nil {
				cancelled++
			}
		}
		return cancelled
	})
}
