package twinstep

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"sync"
)

type message = map[string]any

type request struct {
	ID           int           `json:"id"`
	Op           string        `json:"op"`
	Program      string        `json:"program"`
	Instructions []instruction `json:"instructions"`
	Marks        bool          `json:"marks"`
}

var (
	port string
	// claimStdout keeps standard output for replies, and sends prints to standard error.
	claimStdout = sync.OnceValue(divertStdout)
)

func init() {
	// Taken out of the environment, so that a program which the game starts does not connect too.
	port = os.Getenv("TWINSTEP_PORT")
	os.Unsetenv("TWINSTEP_PORT")
	// The harness sets this, so that prints made before serving starts are caught too.
	if os.Getenv("TWINSTEP_ENGINE") != "" && port == "" {
		claimStdout()
	}
	os.Unsetenv("TWINSTEP_ENGINE")
}

func serve(driver *driver, hello message) {
	if port == "" {
		answerAll(os.Stdin, claimStdout(), driver, hello)
		return
	}
	connection := must(net.Dial("tcp", "127.0.0.1:"+port))
	defer connection.Close()
	answerAll(connection, connection, driver, hello)
}

// answerAll returns once the harness has gone.
func answerAll(input io.Reader, output io.Writer, driver *driver, hello message) {
	lines := bufio.NewReader(input)
	var reply []byte
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		reply = append(answer(reply[:0], decode[request](line), driver, hello), '\n')
		if _, err := output.Write(reply); err != nil {
			return
		}
	}
}

func answer(buffer []byte, request request, driver *driver, hello message) (reply []byte) {
	failure := func(code string, cause any) []byte {
		details := message{"code": code, "message": fmt.Sprint(cause)}
		return encode(message{"id": request.ID, "error": details})
	}
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", cause, debug.Stack())
			reply = failure("engine_error", cause)
		}
	}()
	switch request.Op {
	case "hello":
		hello["id"] = request.ID
		return encode(hello)
	case "load":
		if err := driver.game.Load(request.Program); err != nil {
			return failure("load_failed", err)
		}
		return encode(message{"id": request.ID})
	case "execute":
		recorder.on.Store(request.Marks)
		buffer = fmt.Appendf(buffer, `{"id":%d,"answers":`, request.ID)
		return append(driver.execute(buffer, request.Instructions), '}')
	}
	return failure("unknown_op", "this engine has no op "+request.Op)
}

func encode(value any) []byte {
	return must(json.Marshal(value))
}

func decode[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return must(value, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
