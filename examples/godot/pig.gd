# The dice game Pig, for one player. The program is the score to reach.
extends Reference

var target: int
var random: int
var held: int
var score: int


func load_program(program: String) -> void:
	target = int(program)


func reset(run_seed: int) -> void:
	random = run_seed
	held = 0
	score = 0


func observe() -> Dictionary:
	var offered := ["roll", "bank"] if held else ["roll"]
	return {"vars": {"held": held, "score": score}, "offered": [] if ending() else offered}


func ending() -> String:
	return "won" if score >= target else ""


func choose(choice: String) -> void:
	if choice == "bank":
		score += held
		held = 0
	else:
		random = random * 48271 % 2147483647
		var die := 1 + random % 6
		held = 0 if die == 1 else held + die
