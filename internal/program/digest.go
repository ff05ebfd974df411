package program

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// Obstacles says what about a file, apart from its text, keeps it from being started: it may not be run, its first
// line was saved in a way that hides the interpreter, or that interpreter is gone.
func Obstacles(path string) (obstacles []string) {
	if runtime.GOOS == "windows" {
		return nil
	}
	if _, err := exec.LookPath(path); err != nil {
		obstacles = append(obstacles, "not executable")
	}
	start := head(path)
	first := interpreterLine(path)
	readByShell := first != "" || strings.HasSuffix(path, ".sh")
	if readByShell && (strings.HasPrefix(start, "\uFEFF") || strings.Contains(start, "\r\n")) {
		obstacles = append(obstacles, "saved for Windows")
	}
	if len(Missing(strings.Fields(strings.TrimPrefix(first, "#!")))) > 0 {
		obstacles = append(obstacles, "no interpreter")
	}
	return obstacles
}

type fileVersion struct {
	path           string
	size, modified int64
}

// digests saves reading a large program again for every trial.
var digests sync.Map

// CompiledDigest is the SHA-256 of a compiled program, or "" for any other file.
func CompiledDigest(path string) string {
	info, err := os.Stat(path)
	if err != nil || !isProgram(path) {
		return ""
	}
	version := fileVersion{path, info.Size(), info.ModTime().UnixNano()}
	if known, ok := digests.Load(version); ok {
		digest, _ := known.(string)
		return digest
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	digests.Store(version, digest)
	return digest
}
