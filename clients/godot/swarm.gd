# A team of 1 to 12 enemies, which spawn and die, learns to catch the player. They share one bot.
# The arrow keys steer the player, who otherwise wanders.
extends Node2D

const Gamebots = preload("res://gamebots.gd")
const FIELD = Vector2(800, 600)
const PLAYER_SPEED = 150.0
const ENEMY_SPEED = 190.0
const REACH = 24.0
const LIFE_SECONDS = 5.0
const MOST_ENEMIES = 12
const WAVE_SECONDS = 3.0  # the team grows by one this often, then starts again from one
const TEAM_SHARE = 0.1  # of a catch, paid to every other enemy
const ROUND = 20
const SENSES = [
	"toward x", "toward y", "distance", "player vx", "player vy", "has mate", "mate x", "mate y"
]

var bot = Gamebots.new(
	"swarm", {"observation": SENSES, "low": [-1, -1], "high": [1, 1], "rate": 10, "every": 6}
)
var player = FIELD / 2
var velocity = Vector2()
var goal = FIELD / 2
var enemies = {}  # by id
var spawned = 0
var seconds = 0.0
var ended = 0
var caught = 0
var label = Label.new()
var score = "learning"


func _ready():
	seed(int(OS.get_environment("GAMEBOTS_SEED")))  # each launched copy gets its own
	add_child(label)


func _exit_tree():
	bot.close()


func _physics_process(delta):
	seconds += delta
	move_player(delta)
	if enemies.size() < 1 + int(seconds / WAVE_SECONDS) % MOST_ENEMIES:
		spawn()
	move_enemies(delta)
	if not bot.lockstep:
		label.text = score if bot.connected else "Waiting for: gamebots serve"
		call("queue_redraw" if has_method("queue_redraw") else "update")  # Godot 4, or 3


func _draw():
	draw_rect(Rect2(Vector2(), FIELD), Color("16202c"))
	draw_circle(player, 14, Color("5fd0b0"))
	for enemy in enemies.values():
		draw_circle(enemy.place, 10, Color(1, 0.42, 0.36, 1 - 0.7 * enemy.age / LIFE_SECONDS))


func move_player(delta):
	var keys = Vector2(
		Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left"),
		Input.get_action_strength("ui_down") - Input.get_action_strength("ui_up")
	)
	if keys != Vector2():
		goal = inside(player + 40 * keys)
	elif player.distance_to(goal) < 5:
		goal = FIELD * Vector2(randf(), randf())
	velocity = player.direction_to(goal) * PLAYER_SPEED
	player = inside(player + velocity * delta)


func spawn():
	var place = inside(FIELD / 2 + Vector2(FIELD.x, 0).rotated(TAU * randf()))
	spawned += 1
	enemies[spawned] = {"place": place, "age": 0.0, "gap": place.distance_to(player)}


func move_enemies(delta):
	var ids = enemies.keys()
	var obs = []
	var rewards = []
	var catches = []
	var expired = []
	for id in ids:
		var enemy = enemies[id]
		var gap = enemy.place.distance_to(player)
		obs.append(senses(id))
		rewards.append((enemy.gap - gap) / ENEMY_SPEED - delta)  # 0 while closing at full speed
		catches.append(gap < REACH)
		expired.append(enemy.age >= LIFE_SECONDS)
		enemy.gap = gap
	for row in range(ids.size()):
		rewards[row] += 1.0 if catches[row] else TEAM_SHARE * catches.count(true)

	var actions = bot.act_batch(ids, obs, rewards, catches, {"truncated": expired})

	for row in range(ids.size()):
		var enemy = enemies[ids[row]]
		var push = Vector2(actions[row][0], actions[row][1])
		enemy.place = inside(enemy.place + push / max(push.length(), 1.0) * ENEMY_SPEED * delta)
		enemy.age += delta
		if catches[row] or expired[row]:
			enemies.erase(ids[row])
			count_life(catches[row])


# However many mates there are, the bot sees the nearest one, and a flag for whether there is any.
func senses(id):
	var place = enemies[id].place
	var mate = Vector2()
	var has_mate = false
	for other in enemies:
		var away = enemies[other].place - place
		if other != id and (not has_mate or away.length() < mate.length()):
			mate = away
			has_mate = true
	# A direction stays sharp at close range, where an offset in pixels would be nearly 0.
	var toward = place.direction_to(player)
	var distance = place.distance_to(player)
	return [toward.x, toward.y, distance, velocity.x, velocity.y, has_mate, mate.x, mate.y]


func count_life(has_caught):
	ended += 1
	caught += int(has_caught)
	if ended % ROUND == 0:
		score = "caught %d of %d, after %d game seconds" % [caught, ROUND, seconds]
		caught = 0
		print(score)


func inside(place):
	return Vector2(clamp(place.x, 0, FIELD.x), clamp(place.y, 0, FIELD.y))
