package twinstep

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// driver calls a game's methods for the execute op.
type driver struct {
	game interface {
		Load(program string) error
		Reset(seed int)
		Observe() Observation
	}
	choose  func(choice string)
	saver   Saver
	listed  bool
	slots   map[int]any
	seen    *Observation // The last observation, until the state changes.
	stopped bool
	packer  packer
}

// instruction is a name, and then at most two operands.
type instruction [3]json.RawMessage

type exported struct {
	Bytes []byte `json:"bytes"`
	// A Go string may hold any bytes, and JSON text may not.
	IsString bool `json:"string,omitempty"`
}

// execute appends the answers to the reply. It writes their JSON itself, which spares the long
// text of the vars a second pass.
func (d *driver) execute(reply []byte, instructions []instruction) []byte {
	reply = append(reply, '[')
	start := len(reply)
	for _, each := range instructions {
		name := decode[string](each[0])
		answers := name == "observe" || name == "export"
		if answers && len(reply) > start {
			reply = append(reply, ',')
		}
		switch {
		case name == "resume":
			d.stopped = false
			recorder.drain()
		case d.stopped && answers:
			reply = append(reply, "null"...)
		case d.stopped:
		case name == "observe":
			reply = d.observe(reply)
		case name == "export":
			reply = append(reply, encode(message{"save": export(d.slots[decode[int](each[1])])})...)
		default:
			d.perform(name, each[1], each[2])
		}
	}
	return append(reply, ']')
}

func (d *driver) perform(name string, operand, save json.RawMessage) {
	switch name {
	case "reset":
		d.seen = nil
		d.reset(decode[json.Number](operand).String())
	case "take":
		d.take(decode[string](operand))
	case "pick":
		d.stopped = d.seen == nil || len(d.seen.Offered) == 0
		if !d.stopped {
			d.take(d.seen.Offered[decode[int](operand)%len(d.seen.Offered)])
		}
	case "save":
		d.slots[decode[int](operand)] = d.saver.Save()
	case "restore":
		d.seen = nil
		d.saver.Restore(d.slots[decode[int](operand)])
	case "import":
		d.slots[decode[int](operand)] = decode[exported](save).value()
	default:
		panic("unknown instruction " + name)
	}
}

func (d *driver) reset(digits string) {
	if seed, err := strconv.Atoi(digits); err == nil {
		d.game.Reset(seed)
		return
	}
	seed, err := strconv.ParseUint(digits, 10, 64)
	game, takesIt := d.game.(Uint64Resetter)
	if err != nil || !takesIt {
		panic("the seed " + digits + " does not fit an int; give the game a ResetUint64(uint64) method")
	}
	game.ResetUint64(seed)
}

func (d *driver) take(choice string) {
	seen := d.seen
	d.stopped = seen != nil && (seen.Ending != "" || d.listed && !slices.Contains(seen.Offered, choice))
	if !d.stopped {
		d.seen = nil
		d.choose(choice)
	}
}

func (d *driver) observe(reply []byte) []byte {
	seen := d.game.Observe()
	if !d.listed || seen.Ending != "" {
		seen.Offered = nil
	}
	// encoding/json would replace the bad bytes, and so could hide a difference.
	for _, text := range slices.Concat([]string{seen.At, seen.Ending}, seen.Offered, seen.Output) {
		if !utf8.ValidString(text) {
			panic(fmt.Sprintf("Observe gave %q, which is not UTF-8", text))
		}
	}
	d.seen = &seen
	members := encode(struct {
		Observation
		Marks []mark `json:"marks,omitempty"`
	}{seen, recorder.drain()})
	reply = append(reply, members[:len(members)-1]...)
	if len(members) > len("{}") {
		reply = append(reply, ',')
	}
	reply = append(reply, `"vars":"`...)
	reply = base64.StdEncoding.AppendEncode(reply, d.packer.packVars(seen.Vars))
	return append(reply, `"}`...)
}

func export(saved any) *exported {
	switch saved := saved.(type) {
	case string:
		return &exported{Bytes: []byte(saved), IsString: true}
	case []byte:
		return &exported{Bytes: saved}
	}
	return nil
}

func (e exported) value() any {
	if e.IsString {
		return string(e.Bytes)
	}
	return e.Bytes
}
