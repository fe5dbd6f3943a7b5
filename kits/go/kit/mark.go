package twinstep

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxMarks  = 10_000
	maxFrames = 5
)

type mark struct {
	Label  string   `json:"label"`
	Value  []byte   `json:"value"`
	Frames []string `json:"frames"`
}

type markRecorder struct {
	on    atomic.Bool
	lock  sync.Mutex
	marks []mark
}

var recorder markRecorder

// Mark returns the value. While twinstep looks into a failure, it also records it and its callers.
func Mark[T any](label string, value T) T {
	if recorder.on.Load() {
		recorder.add(label, value)
	}
	return value
}

func (r *markRecorder) add(label string, value any) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if len(r.marks) >= maxMarks {
		return
	}
	packed, err := new(packer).pack(value)
	if err != nil { // A mark must never change what the game does.
		packed = must(new(packer).pack(fmt.Sprintf("a value of type %T", value)))
	}
	r.marks = append(r.marks, mark{label, packed, callersOfMark()})
}

func (r *markRecorder) drain() (marks []mark) {
	r.lock.Lock()
	defer r.lock.Unlock()
	marks, r.marks = r.marks, nil
	return marks
}

func callersOfMark() (places []string) {
	const skipped = 4 // runtime.Callers, this function, add and Mark.
	kit := reflect.TypeFor[mark]().PkgPath() + "."
	counters := make([]uintptr, maxFrames)
	frames := runtime.CallersFrames(counters[:runtime.Callers(skipped, counters)])
	for more := true; more && len(places) < maxFrames; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, kit) || strings.HasPrefix(frame.Function, "reflect.") {
			break
		}
		places = append(places, fmt.Sprintf("%s:%d", frame.File, frame.Line))
	}
	return places
}
