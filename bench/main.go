//go:build linux

// Command bench times canary's commands as whole processes, beside peers from npm, and prints a Markdown table.
//
//	go run ./bench [-npm FOLDER] [PART...]
//
// The parts are score, logs, watch, workspace, scan, commands, twin, export, drill, api and proxy.
// It needs Node 22 for the peers, GNU time, and about 3 GB of disk.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

var peers = []string{"promptfoo@0.126.0", "supergateway@4.0.0"}

type bench struct {
	// dir is scratch space, and the home folder of everything that is run.
	dir, canary, npm string
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == agentWord {
		bareAgent(os.Args[2:])
		return
	}
	b := &bench{dir: must(os.MkdirTemp("", "canary-bench-"))}
	defer os.RemoveAll(b.dir)
	flag.StringVar(&b.npm, "npm", "", "a `folder` in which the peers are, or will be, installed")
	flag.Parse()
	b.canary, b.npm = filepath.Join(b.dir, "canary"), must(filepath.Abs(cmp.Or(b.npm, filepath.Join(b.dir, "npm"))))
	build := exec.Command("go", "build", "-o", b.canary, "./cmd/canary")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as in a release
	show(build)

	fmt.Println("| Work | Time | Peak memory |\n|---|---|---|")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"score", b.score}, {"logs", b.logs}, {"watch", b.watch}, {"workspace", b.workspace}, {"scan", b.scan},
		{"commands", b.commands}, {"twin", b.twin}, {"export", b.export}, {"drill", b.drill}, {"api", b.api},
		{"proxy", b.proxy},
	} {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), part.name) {
			start := time.Now()
			part.run()
			log.Printf("%s took %s", part.name, time.Since(start).Round(time.Second))
		}
	}
}

func show(c *exec.Cmd) {
	c.Stdout, c.Stderr = os.Stderr, os.Stderr
	check(c.Run())
}

func (b *bench) installPeers() {
	if _, err := os.Stat(filepath.Join(b.npm, "node_modules", "promptfoo")); err != nil {
		install := []string{"install", "--prefix", b.npm, "--no-audit", "--no-fund", "--loglevel", "error"}
		show(exec.Command("npm", append(install, peers...)...))
	}
}

func (b *bench) proxy() {
	b.installPeers()
	c := exec.Command("go", "run", "./bench/proxy", "-canary", b.canary, "-npm", b.npm)
	c.Stdout, c.Stderr = os.Stdout, os.Stderr
	fmt.Println()
	check(c.Run())
}

func (b *bench) command(dir string, words ...string) *exec.Cmd {
	c := exec.Command(words[0], words[1:]...)
	c.Dir = dir
	c.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "PROMPTFOO_DISABLE_TELEMETRY=1",
		"PROMPTFOO_DISABLE_UPDATE=1",
	}
	return c
}

// run runs a program, which may end with the code of any verdict.
func (b *bench) run(dir string, words ...string) {
	var stderr bytes.Buffer
	c := b.command(dir, words...)
	c.Stderr = &stderr
	err := c.Run()
	if c.ProcessState == nil || !slices.Contains([]int{0, 3, 4, 5}, c.ProcessState.ExitCode()) {
		log.Panicf("%s: %v\n%s", words, err, &stderr)
	}
}

// time prints the median of some runs of a program, and its peak memory. GNU time measures that in the first run,
// since a direct child's figure starts at this process's own.
func (b *bench) time(label string, runs int, dir string, words ...string) {
	var times []time.Duration
	report := filepath.Join(b.dir, "peak")
	underTime := slices.Concat([]string{"time", "--quiet", "--format", "%M", "--output", report}, words)
	for line := underTime; len(times) < runs; line = words {
		start := time.Now()
		b.run(dir, line...)
		times = append(times, time.Since(start))
	}
	peak := must(strconv.Atoi(string(bytes.TrimSpace(must(os.ReadFile(report))))))
	row(label, times, fmt.Sprint(peak>>10, " MB"))
}

func row(label string, times []time.Duration, memory string) {
	slices.Sort(times)
	median := times[len(times)/2]
	if median >= time.Second {
		fmt.Printf("| %s | %.2f s | %s |\n", label, median.Seconds(), memory)
	} else {
		fmt.Printf("| %s | %d ms | %s |\n", label, median.Milliseconds(), memory)
	}
}

func (b *bench) folder(name, settings string) string {
	dir := filepath.Join(b.dir, name)
	check(os.MkdirAll(dir, 0o700))
	check(os.WriteFile(filepath.Join(dir, "canary.yaml"), []byte(settings), 0o600))
	return dir
}
