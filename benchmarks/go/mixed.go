// Short requests beside long ones. A request is two big-endian 32-bit numbers, a kind of work and its
// size, and the reply is one byte.
//
//	mixed serve                                               prints its port, and ends with its input
//	mixed load PORT MODE RATE MILLIS SEED KIND:SIZE:SHARE...  prints the first class's median and p99 in µs
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/rand"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

const (
	connections     = 512
	epollPwait2     = 441
	setTimerSlack   = 29
	firstInFirstOut = 1 // SCHED_FIFO
)

// The seed decides when each request is due, and its class.
var random = rand.New(rand.NewSource(0))

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	if os.Args[1] == "serve" {
		serve()
		return
	}
	var classes []class
	for _, text := range os.Args[7:] {
		var kind, size uint32
		var share float64
		must(fmt.Sscanf(text, "%d:%d:%g", &kind, &size, &share))
		request := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, kind), size)
		classes = append(classes, class{request, share})
	}
	duration := time.Duration(must(strconv.Atoi(os.Args[5]))) * time.Millisecond
	random.Seed(int64(must(strconv.Atoi(os.Args[6]))))
	load(must(strconv.Atoi(os.Args[2])), os.Args[3], must(strconv.Atoi(os.Args[4])), duration, classes)
}

func serve() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	go func() {
		for {
			go answer(must(listener.Accept()))
		}
	}()
	io.Copy(io.Discard, os.Stdin)
}

func answer(conn net.Conn) {
	defer conn.Close()
	for request := make([]byte, 8); ; conn.Write(request[:1]) {
		if _, err := io.ReadFull(conn, request); err != nil {
			return
		}
		value := int64(1)
		for turn := range int64(binary.BigEndian.Uint32(request[4:])) {
			value = (value*31 + turn) ^ (value >> 7)
		}
		request[0] = byte(value)
	}
}

type class struct {
	request []byte
	share   float64
}

// The first class takes whatever share the others leave.
func choose(classes []class) int {
	draw := random.Float64()
	for index := 1; index < len(classes); index++ {
		if draw -= classes[index].share; draw < 0 {
			return index
		}
	}
	return 0
}

// Closing resets the connection, so that thousands a second leave no port in TIME_WAIT.
func connect(epoll, port int) int {
	socket := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0))
	check(syscall.SetsockoptLinger(socket, syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1}))
	check(syscall.Connect(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
	event := syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(socket)}
	check(syscall.EpollCtl(epoll, syscall.EPOLL_CTL_ADD, socket, &event))
	return socket
}

// Sends Poisson arrivals, each on an idle connection, and times each reply from when its request was
// due. In the mode "spin" it has a core to itself, in "sleep" it shares the server's, and "connect"
// is the latter with a new connection for each request.
func load(port int, mode string, perSecond int, duration time.Duration, classes []class) {
	type flight struct {
		class int
		due   time.Duration
	}
	runtime.LockOSThread()
	debug.SetGCPercent(-1)
	syscall.RawSyscall(syscall.SYS_PRCTL, setTimerSlack, 1, 0)
	if mode != "spin" {
		// A client on another machine would not wait for the server's cores, so this thread asks to
		// go first on them. Without the privilege, its own waits count against every server.
		priority := int32(1)
		syscall.RawSyscall(syscall.SYS_SCHED_SETSCHEDULER, 0, firstInFirstOut, uintptr(unsafe.Pointer(&priority)))
	}
	epoll := must(syscall.EpollCreate1(0))
	reply := make([]byte, 1)
	var idle []int
	for mode != "connect" && len(idle) < connections {
		socket := connect(epoll, port)
		must(syscall.Write(socket, classes[0].request))
		must(syscall.Read(socket, reply))
		idle = append(idle, socket)
	}
	flights := make(map[int]flight, connections)
	latencies := make([]time.Duration, 0, 2*perSecond*int(duration/time.Second+1))
	events := make([]syscall.EpollEvent, 64)
	start := time.Now()
	for due := time.Duration(0); due < duration || len(flights) > 0; {
		now := time.Since(start)
		if now > duration+20*time.Second {
			panic("the server cannot keep up")
		}
		wait := 100 * time.Millisecond
		if due < duration && len(flights) < connections {
			if due <= now {
				if mode == "connect" {
					idle = append(idle, connect(epoll, port))
				}
				chosen := choose(classes)
				must(syscall.Write(idle[0], classes[chosen].request))
				flights[idle[0]], idle = flight{chosen, due}, idle[1:]
				due += time.Duration(random.ExpFloat64() * float64(time.Second) / float64(perSecond))
			}
			wait = max(due-time.Since(start), 0)
		}
		if mode == "spin" {
			wait = 0
		}
		timeout := syscall.NsecToTimespec(int64(wait))
		count, _, _ := syscall.RawSyscall6(epollPwait2, uintptr(epoll), uintptr(unsafe.Pointer(&events[0])),
			uintptr(len(events)), uintptr(unsafe.Pointer(&timeout)), 0, 0)
		for _, event := range events[:max(int(count), 0)] {
			socket := int(event.Fd)
			if must(syscall.Read(socket, reply)) == 0 {
				panic("the server closed a connection")
			}
			if flights[socket].class == 0 {
				latencies = append(latencies, time.Since(start)-flights[socket].due)
			}
			delete(flights, socket)
			if mode == "connect" {
				check(syscall.Close(socket))
			} else {
				idle = append(idle, socket)
			}
		}
	}
	slices.Sort(latencies)
	micros := func(percent int) float64 { return latencies[len(latencies)*percent/100].Seconds() * 1e6 }
	fmt.Println(micros(50), micros(99))
}
