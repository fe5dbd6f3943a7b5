//go:build unix

package twinstep

import (
	"os"
	"syscall"
)

// divertStdout works on the descriptor, so that it also catches C code.
func divertStdout() *os.File {
	replies := must(syscall.Dup(1))
	syscall.CloseOnExec(replies)
	// Not every Unix has Dup2. Dup takes the lowest free descriptor, which is then 1.
	syscall.Close(1)
	must(syscall.Dup(2))
	return os.NewFile(uintptr(replies), "replies")
}
