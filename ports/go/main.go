// Command twinstep-go is a story/1 engine that speaks the twinstep protocol.
package main

import (
	"bufio"
	"encoding/json"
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
	// The encoder writes each reply whole, so there is nothing to flush.
	replies := json.NewEncoder(output)
	replies.SetEscapeHTML(false) // or every ">" of a path takes six bytes
	var e engine
	for lines.Scan() {
		if err := replies.Encode(e.answer(lines.Bytes())); err != nil {
			return err
		}
	}
	return lines.Err()
}
