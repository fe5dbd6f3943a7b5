// Command twinstep-go is a story/1 engine that speaks the twinstep protocol.
package main

import (
	"bufio"
	"io"
	"log"
	"math"
	"os"
)

func main() {
	if err := serve(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// serve answers each line of the input until it ends.
func serve(input io.Reader, output io.Writer) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, 1<<16), math.MaxInt) // the default refuses lines over 64 KiB
	var e engine
	var out []byte
	for lines.Scan() {
		out = append(e.appendAnswer(out[:0], lines.Bytes()), '\n')
		if _, err := output.Write(out); err != nil {
			return err
		}
	}
	return lines.Err()
}
