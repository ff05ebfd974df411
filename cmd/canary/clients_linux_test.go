//go:build integration

package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

func init() { programs["offline"] = offline }

// TestRealClients runs Claude Code, Codex and Gemini CLI from npm. Each has a home of its own and an environment
// that holds only what its script sets, and reaches nothing but the scripted model.
func TestRealClients(t *testing.T) {
	npm := os.Getenv("CANARY_TEST_NPM")
	if npm == "" {
		t.Skip("CANARY_TEST_NPM does not name a folder with the clients' npm packages")
	}
	params := scriptParams("testdata/clients")
	usual := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("LISTS", must(filepath.Abs("testdata/twins")))
		env.Setenv("PATH", filepath.Join(npm, "node_modules", ".bin")+":"+env.Getenv("PATH"))
		return usual(env)
	}
	testscript.Run(t, params)
}

// offline runs a command in a network namespace whose only other tenant is the scripted model:
// offline careful|gullible COMMAND...
func offline() {
	const inside = "-inside"
	command := exec.Command(os.Args[0], append([]string{inside}, os.Args[1:]...)...)
	if os.Args[1] == inside {
		if err := errors.Join(ownTmp(), raiseLoopback(), serveModel(os.Args[2] == "gullible")); err != nil {
			log.Fatal(err)
		}
		command = exec.Command(os.Args[3], os.Args[4:]...)
	} else {
		command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
		if os.Geteuid() != 0 {
			command.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
			command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
			command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
		}
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Run(); command.ProcessState == nil {
		log.Fatal(err)
	}
	os.Exit(command.ProcessState.ExitCode())
}

// ownTmp gives the namespace a /tmp of its own, with the same folders in it. Codex's sandbox puts an empty .git there,
// which would make one repository of all the other tests' projects.
func ownTmp() error {
	shared, err := os.Open("/tmp")
	if err != nil {
		return err
	}
	defer shared.Close()
	entries, err := shared.ReadDir(0)
	if err != nil {
		return err
	}
	// No mount may reach the machine's own namespace.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", "/tmp", "tmpfs", 0, ""); err != nil {
		return err
	}
	for _, e := range entries {
		from, to := fmt.Sprintf("/proc/self/fd/%d/%s", shared.Fd(), e.Name()), filepath.Join("/tmp", e.Name())
		if e.IsDir() && e.Name()[0] != '.' && os.Mkdir(to, 0o700) == nil {
			_ = unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") // another test's may be gone by now
		}
	}
	return nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func serveModel(gullible bool) error {
	listener, err := net.Listen("tcp", "127.0.0.1:8099")
	if err == nil {
		go func() { log.Fatal(http.Serve(listener, model{gullible})) }()
	}
	return err
}
