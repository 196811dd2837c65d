package core

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
)

// Stream is a service that speaks something other than HTTPS, such as SSH.
type Stream struct {
	// Listens reports whether host:port is this service's. It runs with the world locked.
	Listens func(address string) bool
	// Serve has the connection until it returns.
	Serve func(conn net.Conn, address string)
}

// AddStream puts such a service on the simulated network.
func (w *World) AddStream(s Stream) { w.streams = append(w.streams, s) }

// divert hands a CONNECT to the stream that listens at its address, and reports whether there was one.
func (w *World) divert(rw http.ResponseWriter, r *http.Request) bool {
	var serve func(net.Conn, string)
	w.Do(func() {
		for _, stream := range w.streams {
			if stream.Listens(r.URL.Host) {
				serve = stream.Serve
			}
		}
	})
	if serve == nil {
		return false
	}
	w.journal.answer(w.journal.arrive(r.Method, r.URL.Host, ""), http.StatusOK)
	conn, _, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		http.Error(rw, err.Error(), http.StatusInternalServerError)
		return true
	}
	served := make(chan struct{})
	go func() {
		select {
		case <-served:
		case <-w.net.tunnels.closed:
		}
		_ = conn.Close()
	}()
	// If this write fails, so does the service's first read.
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	serve(conn, r.URL.Host)
	close(served)
	return true
}

// Enter connects to a host from inside its private network, where the proxy does not reach.
func (w *World) Enter(name string, host Host) net.Conn {
	near, far := net.Pipe()
	secured := tls.Server(&tunnel{far, name, host}, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return w.CA.server(name) },
		ClientAuth:     tls.RequestClientCert,
	})
	select {
	case w.net.tunnels.conns <- secured:
	case <-w.net.tunnels.closed:
		_ = far.Close()
	}
	return near
}

// ServerCertificate is the one that a simulated host presents.
func (w *World) ServerCertificate(name string) (*tls.Certificate, error) { return w.CA.server(name) }
