# Serves pig.gd over TCP, with the ops `load` and `play` of spec/protocol.md.
extends SceneTree

const LINE_FEED := 10

var game = preload("pig.gd").new()


func _init() -> void:
	var peer := StreamPeerTCP.new()
	peer.connect_to_host("127.0.0.1", int(OS.get_environment("TWINSTEP_PORT")))
	while peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	peer.set_no_delay(true)
	var line := []
	while true:
		# Asking for one byte waits for it, and fails once the connection has closed.
		var received: Array = peer.get_data(int(max(1, peer.get_available_bytes())))
		if received[0] != OK:
			break
		for byte in received[1]:
			line.append(byte)
			if byte == LINE_FEED:
				var request: Dictionary = parse_json(PoolByteArray(line).get_string_from_utf8())
				var reply := answer(request)
				reply.id = int(request.id)  # JSON gives every number as a float.
				peer.put_data((to_json(reply) + "\n").to_utf8())
				line.clear()
	quit()


func answer(request: Dictionary) -> Dictionary:
	match request.op:
		"hello":
			return {"protocol": 1, "name": "godot", "family": "pig/1", "ops": ["load", "play"]}
		"load":
			game.load_program(request.program)
			return {}
		"play":
			var results := []
			for run in request.runs:
				results.append(play(run, request.steps))
			return {"runs": results}
	return {"error": {"code": "unknown_op"}}


func play(run: Dictionary, every_step: bool) -> Dictionary:
	game.reset(int(run.get("seed", 1)))
	var result := {"choices": [], "steps": [game.observe()]}
	for move in run.get("choices", []) + run.get("picks", []):
		var offered: Array = result.steps.back().offered
		if not move is String:
			if offered.empty():
				break
			move = offered[int(move) % offered.size()]
		if not move in offered:
			result.error = {"code": "choice_unavailable"}
			break
		game.choose(move)
		result.choices.append(move)
		result.steps.append(game.observe())
	result.ending = game.ending()
	if not every_step:
		result.steps = [result.steps.back()]
	return result
