# See drive.py. For Godot 3.
extends SceneTree

const Gamebots = preload("res://gamebots.gd")
const SPECIAL = {"nan": NAN, "inf": INF, "-inf": -INF}

var words
var at = 0


func number():
	at += 1
	return SPECIAL.get(words[at - 1], float(words[at - 1]))


func take(count, whole = false):
	var values = []
	for _i in range(count):
		values.append(int(number()) if whole else number())
	return values


func table(rows, width):
	var values = []
	for _i in range(rows):
		values.append(take(width))
	return values


func _initialize():
	var file = File.new()
	file.open(OS.get_environment("SCRIPT"), File.READ)
	words = file.get_as_text().split(" ", false)
	var head = take(5, true)
	var given = {"observation": head[0], "every": head[3], "lockstep": head[4], "deadline": number()}
	given["seed"] = 5
	given.parts = []
	for i in range(number()):
		given.parts.append(["kill", "größe"][i])
	if number():
		given.copy = "origin"
		given.skill = 0.25
		given.observation = ["höhe", "b"]
		given.learn = false
		given.opponent = true
		given.rate = 7.5
		given.learner = "auto"
		given.settings = {"history": 2, "discount": 0.75}
	given.low = take(head[1])
	given.high = take(head[1])
	given.choices = take(head[2], true)
	var options = 0
	for count in given.choices:
		options += count
	var bot = Gamebots.new("driven", given)
	while at < words.size():
		var command = number()
		var value = number()
		if command == 1:
			play(bot, int(value), head[0], options, head[1] + head[2], given.parts)
		elif command == 2:
			bot.result(value)
		elif command == 3:
			bot.set_skill("auto" if value < 0 else value)
		for _i in range(1000 * value if command == 5 else 20000 if command == 4 else 0):
			if bot.error != "" or (command == 4 and bot.connected == (value != 0)):
				break
			bot.act_batch([], [])
			OS.delay_msec(1)
	bot.close()
	quit(-1)


func play(bot, rows, size, options, width, parts):
	var has = take(4)
	var ids = take(rows, true)
	var columns = table(4, rows)
	var obs = table(rows, size)
	var more = {"truncated": columns[2], "human": columns[3]}
	if has[0]:
		more.mask = table(rows, options)
	if has[1]:
		more.applied = table(rows, width)
	for row in range(rows * has[2]):
		columns[0][row] = {}
		for part in parts:
			columns[0][row][part] = number()
	if has[3]:
		more.dt = take(rows)
	var actions
	if ids == [0]:
		for key in more:
			more[key] = more[key][0]
		actions = [bot.act(obs[0], columns[0][0], columns[1][0], more)]
	else:
		actions = bot.act_batch(ids, obs, columns[0], columns[1], more)
	var line = "= %d %d %.9f" % [int(bot.connected), bot.steps, bot.skill]
	for action in actions:
		for value in action:
			line += " %.9f" % value
	print(line)
