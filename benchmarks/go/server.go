// The network service of the benchmarks, as Service.java describes it: server MODE SIZE plain|tls.
package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

var (
	mode        string
	requestBody int
	reply       []byte
	replyFile   string
	replies     atomic.Int64
	audience    sync.Map
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	mode = os.Args[1]
	size := must(strconv.Atoi(os.Args[2]))
	headers := ""
	if mode == "close" {
		headers = "Connection: close\r\n"
	}
	reply = fmt.Appendf(nil, "HTTP/1.1 200 OK\r\n%sContent-Length: %d\r\n\r\n%s",
		headers, size, strings.Repeat("x", size))
	if mode == "file" {
		file := must(os.CreateTemp("", "reply"))
		must(file.Write(reply))
		replyFile = file.Name()
		defer os.Remove(replyFile)
	} else {
		requestBody = size
	}
	if mode == "udp" {
		socket := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		go echo(socket)
		fmt.Println(socket.LocalAddr().(*net.UDPAddr).Port)
	} else {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		if os.Args[3] == "tls" {
			listener = tls.NewListener(listener, keys())
		}
		go func() {
			for {
				go serve(must(listener.Accept()))
			}
		}()
		fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	}
	for questions := bufio.NewScanner(os.Stdin); questions.Scan(); {
		if questions.Text() == "memory" {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			fmt.Println(stats.HeapAlloc + stats.StackInuse + stats.OtherSys)
		} else {
			fmt.Println(replies.Load())
		}
	}
}

func keys() *tls.Config {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
}

func echo(socket *net.UDPConn) {
	for buffer := make([]byte, 2048); ; replies.Add(1) {
		if length, source, err := socket.ReadFromUDPAddrPort(buffer); err == nil {
			socket.WriteToUDPAddrPort(buffer[:length], source)
		}
	}
}

func serve(conn net.Conn) {
	defer conn.Close()
	if mode == "broadcast" {
		defer audience.Delete(conn)
		join(conn)
	}
	bufferSize := 1024
	if requestBody > 0 {
		bufferSize = 64 << 10
	}
	buffer := make([]byte, bufferSize)
	var lastFour uint32
	for bodyLeft := 0; ; {
		length, err := conn.Read(buffer)
		if err != nil {
			return
		}
		for at := 0; at < length; {
			if bodyLeft > 0 {
				skipped := min(bodyLeft, length-at)
				at += skipped
				bodyLeft -= skipped
			} else {
				lastFour = lastFour<<8 | uint32(buffer[at])
				at++
				if lastFour != 0x0d0a0d0a {
					continue
				}
				bodyLeft = requestBody
			}
			if bodyLeft == 0 && !answer(conn) {
				return
			}
		}
	}
}

// A write can block, so each member has a queue and a goroutine that empties it.
func join(conn net.Conn) {
	queue := make(chan []byte, 64)
	queue <- reply
	audience.Store(conn, queue)
	go func() {
		for frame := range queue {
			if _, err := conn.Write(frame); err != nil {
				return
			}
		}
	}()
}

func answer(conn net.Conn) (stayOpen bool) {
	switch mode {
	case "broadcast":
		audience.Range(func(member, queue any) bool {
			select {
			case queue.(chan []byte) <- reply:
				replies.Add(1)
			default:
				member.(net.Conn).Close()
			}
			return true
		})
		return true
	case "file":
		file := must(os.Open(replyFile))
		io.Copy(conn, file)
		file.Close()
	default:
		conn.Write(reply)
	}
	replies.Add(1)
	return mode != "close"
}
