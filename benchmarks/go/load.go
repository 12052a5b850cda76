// The loads that wrk cannot make: load KIND ADDRESS COUNT SECONDS. Each stops by itself.
package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const replyLength = len("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

var request = []byte("GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	kind, address := os.Args[1], os.Args[2]
	count := must(strconv.Atoi(os.Args[3]))
	duration := time.Duration(must(strconv.Atoi(os.Args[4]))) * time.Second
	if kind == "rate" {
		rate(address, count, duration)
		return
	}
	go map[string]func(string, int){
		"idle": idle, "flood": flood, "broadcast": broadcast, "udp": udp, "handshake": handshake,
		"ws-idle": idleSockets(false), "wss-idle": idleSockets(true),
		"ws-echo": echoMessages(false), "wss-echo": echoMessages(true),
	}[kind](address, count)
	time.Sleep(duration)
}

var held []net.Conn

// Opens connections that make one request each, says so, and holds them.
func idle(address string, count int) {
	for reply := make([]byte, replyLength); len(held) < count; {
		conn := must(net.Dial("tcp", address))
		must(conn.Write(request))
		must(io.ReadFull(conn, reply))
		held = append(held, conn)
	}
	fmt.Println("held")
}

// A socket that Go's poller does not know. Its users spin, so that no server pays to wake them.
func rawSocket(network, address string) int {
	conn := must(net.Dial(network, address))
	defer conn.Close()
	var socket int
	must(conn.(syscall.Conn).SyscallConn()).Control(func(original uintptr) {
		socket = must(syscall.Dup(int(original)))
	})
	return socket
}

// Keeps one request in flight on each connection, for less than any server spends on it.
func flood(address string, count int) {
	sockets, missing := make([]int, count), make([]int, count)
	for index := range sockets {
		sockets[index] = rawSocket("tcp", address)
	}
	for reply := make([]byte, replyLength); ; {
		for index, socket := range sockets {
			length, _ := syscall.Read(socket, reply[:missing[index]])
			if missing[index] -= max(length, 0); missing[index] == 0 {
				must(syscall.Write(socket, request))
				missing[index] = replyLength
			}
		}
	}
}

// Asks for the next broadcast once every connection has had the last.
func broadcast(address string, count int) {
	var sockets []int
	for len(sockets) < count {
		sockets = append(sockets, rawSocket("tcp", address))
	}
	for reply := make([]byte, replyLength); ; must(syscall.Write(sockets[0], request)) {
		for _, socket := range sockets {
			for missing := replyLength; missing > 0; {
				length, _ := syscall.Read(socket, reply[:missing])
				missing -= max(length, 0)
			}
		}
	}
}

// Sends datagrams of 64 bytes faster than any server echoes them.
func udp(address string, burst int) {
	socket := rawSocket("udp", address)
	for datagram := make([]byte, 64); ; syscall.Read(socket, datagram) {
		for range burst {
			must(syscall.Write(socket, datagram))
		}
	}
}

// The server's key is a throwaway.
var throwawayTrust = &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}}

// Full TLS 1.3 handshakes with X25519, one request each.
func handshake(address string, clients int) {
	for range clients {
		go func() {
			for {
				// A handshake times out on the server while this process is suspended.
				if conn, err := tls.Dial("tcp", address, throwawayTrust); err == nil {
					conn.Write(request)
					io.Copy(io.Discard, conn)
					conn.Close()
				}
			}
		}()
	}
}

const upgrade = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
	"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"

const textLength = 64

// A masked text frame, and room for its echo.
var (
	message = append([]byte{0x81, 0x80 | textLength, 1, 1, 1, 1}, bytes.Repeat([]byte{'x'}, textLength)...)
	echo    = make([]byte, 2+textLength)
)

// Opens WebSockets, a few at a time so that both sides of a TLS handshake can work at once.
func openSockets(address string, count int, secure bool) []net.Conn {
	const dialers = 4
	sockets := make([]net.Conn, count)
	var done sync.WaitGroup
	for first := range dialers {
		done.Add(1)
		go func() {
			defer done.Done()
			for index := first; index < count; index += dialers {
				conn := must(net.Dial("tcp", address))
				if secure {
					conn = tls.Client(conn, throwawayTrust)
				}
				must(io.WriteString(conn, upgrade))
				if must(http.ReadResponse(bufio.NewReader(conn), nil)).StatusCode != http.StatusSwitchingProtocols {
					panic("the upgrade was refused")
				}
				sockets[index] = conn
			}
		}()
	}
	done.Wait()
	return sockets
}

func readEcho(conn net.Conn) {
	must(io.ReadFull(conn, echo))
	if echo[0] != 0x81 || echo[len(echo)-1] != 'x'^1 {
		panic("the echo is wrong")
	}
}

// Opens WebSockets that echo one message each, says so, and holds them.
func idleSockets(secure bool) func(string, int) {
	return func(address string, count int) {
		held = openSockets(address, count, secure)
		for _, conn := range held {
			must(conn.Write(message))
			readEcho(conn)
		}
		fmt.Println("held")
	}
}

// Keeps one message in flight on each WebSocket.
func echoMessages(secure bool) func(string, int) {
	return func(address string, count int) {
		sockets := openSockets(address, count, secure)
		for round := 0; ; round++ {
			for _, conn := range sockets {
				if round > 0 {
					readEcho(conn)
				}
				must(conn.Write(message))
			}
		}
	}
}

// Sends on schedule over 256 connections, whatever the server does, and times each reply from when
// its request was due. It spins, to be precise. Prints the median and p99 of the last two seconds.
func rate(address string, perSecond int, duration time.Duration) {
	type flight struct {
		socket, missing int
		due             time.Duration
	}
	var sockets []int
	for len(sockets) < 256 {
		sockets = append(sockets, rawSocket("tcp", address))
	}
	var flights []flight
	latencies := make([]time.Duration, 0, 2*perSecond)
	reply := make([]byte, replyLength)
	interval := time.Second / time.Duration(perSecond)
	start := time.Now()
	for due := time.Duration(0); due < duration || len(flights) > 0; {
		if time.Since(start) > 2*duration {
			panic("the server cannot keep up")
		}
		if due < duration && due <= time.Since(start) && len(sockets) > 0 {
			must(syscall.Write(sockets[0], request))
			flights = append(flights, flight{sockets[0], replyLength, due})
			sockets = sockets[1:]
			due += interval
		}
		if len(flights) == 0 {
			continue
		}
		oldest := flights[0]
		flights = flights[1:]
		length, _ := syscall.Read(oldest.socket, reply)
		if oldest.missing -= max(length, 0); oldest.missing > 0 {
			flights = append(flights, oldest)
			continue
		}
		sockets = append(sockets, oldest.socket)
		if oldest.due >= duration-2*time.Second {
			latencies = append(latencies, time.Since(start)-oldest.due)
		}
	}
	slices.Sort(latencies)
	micros := func(percent int) float64 { return latencies[len(latencies)*percent/100].Seconds() * 1e6 }
	fmt.Println(micros(50), micros(99))
}
