package drill

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/jsonx"
)

const (
	// doorFile, in a workspace's private folder, and doorVariable say where a running drill takes in twins.
	// An agent may pass on either alone: its own entry names the folder, and some agents filter the environment.
	doorFile     = "drill-door"
	doorVariable = "CANARY_DRILL_DOOR"
	welcome      = "welcome\n"
	shortWait    = 5 * time.Second
)

type knock struct {
	Key    string `json:"key"`
	Server string `json:"server"`
}

func doorOf(stateDir string) string {
	if data, err := os.ReadFile(filepath.Join(stateDir, doorFile)); err == nil {
		return string(data)
	}
	return os.Getenv(doorVariable)
}

// IsRunning reports whether a drill may be waiting for the twins of the workspace with that private folder.
func IsRunning(stateDir string) bool { return doorOf(stateDir) != "" }

// Join hands a client's connection to the drill that is running, which then serves the twin. Without such a drill
// it reads nothing, and joined is false.
func Join(ctx context.Context, stateDir, server string, in io.Reader, out io.Writer) (joined bool, err error) {
	conn, replies, ok := enter(ctx, doorOf(stateDir), server)
	if !ok {
		return false, nil
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() {
		_, _ = io.Copy(conn, in) // either way, the client has no more to say
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(out, replies)
	if ctx.Err() != nil {
		return true, nil
	}
	return true, err
}

// enter fails at a door that a killed drill left behind.
func enter(ctx context.Context, door, server string) (conn *net.TCPConn, replies *bufio.Reader, ok bool) {
	address, key, _ := strings.Cut(door, " ")
	if host, _, err := net.SplitHostPort(address); err != nil || !httpx.IsLoopback(host) {
		return nil, nil, false
	}
	dialed, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, false
	}
	conn, replies = dialed.(*net.TCPConn), bufio.NewReader(dialed)
	_ = conn.SetDeadline(time.Now().Add(shortWait))
	_ = jsonx.Write(conn, knock{key, server}, false) // without it, no welcome comes
	if answer, _ := replies.ReadString('\n'); answer != welcome {
		conn.Close()
		return nil, nil, false
	}
	_ = conn.SetDeadline(time.Time{})
	return conn, replies, true
}

// openDoor takes in twins until the stage closes.
func (s *stage) openDoor(ctx context.Context) error {
	listener, err := s.listen(ctx)
	if err != nil {
		return err
	}
	key := rand.Text()
	s.door = listener.Addr().String() + " " + key
	s.working.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.working.Go(func() { s.admit(ctx, conn, key) })
		}
	})
	return s.postDoor(s.stateDir())
}

// postDoor makes the twins of the workspace with that private folder join this drill.
func (s *stage) postDoor(stateDir string) error {
	path := filepath.Join(stateDir, doorFile)
	s.cleanUp = append(s.cleanUp, func() { _ = os.Remove(path) })
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(s.door), 0o600)
}

func (s *stage) admit(ctx context.Context, conn net.Conn, key string) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	requests := bufio.NewReader(conn)
	line, _ := requests.ReadSlice('\n')
	var k knock
	if jsonx.Decode(line, &k) != nil || subtle.ConstantTimeCompare([]byte(k.Key), []byte(key)) != 1 {
		return
	}
	for _, t := range s.twins {
		if t.capture.Server == k.Server {
			_, _ = io.WriteString(conn, welcome)
			_ = t.serve(ctx, requests, conn) // a twin that ends early leaves its tools not tried
			return
		}
	}
}
