package main

import (
	"fmt"
	"io"

	"github.com/canary/canary/internal/textio"
)

// readText reads a file, or stdin for "-".
func (a *app) readText(path string) (string, error) {
	if path == "-" {
		data, err := textio.ReadAll("stdin", a.stdin)
		return string(data), err
	}
	data, err := textio.ReadFile(path)
	return string(data), err
}

// writeTo writes a file whole or not at all or, without a name or with "-", to stdout.
func (a *app) writeTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(a.stdout)
	}
	if err := textio.Replace(path, 0o644, write); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Wrote %s.\n", path)
	return nil
}
