//go:build !unix

package twinstep

import "os"

// divertStdout changes the file in place, so that it also catches loggers that already hold it.
func divertStdout() *os.File {
	replies := *os.Stdout
	*os.Stdout = *os.Stderr
	return &replies
}
