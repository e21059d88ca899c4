# The gamebots client for Godot 3 and Godot 4. README.md is the guide.
# It names no class or method that only one of them has, which is why it has no type hints.

const MOST_UNANSWERED = 64
const SILENCE_SECONDS = 2.0
const FIND_SECONDS = 10.0
const SAVE_SECONDS = 30.0
const RETURN_SECONDS = 60.0
const COMPILE_SECONDS = 180.0
const FORGET_SECONDS = 600.0

var connected = false
var lockstep = false  # if so, nobody is watching: run as fast as you can
var steps = 0
var skill = 1.0  # the number in force at the last answer; change it with set_skill
var error = ""  # why the bot has stopped for good

var _clock = Engine.get_singleton("Time") if Engine.has_singleton("Time") else OS
var _hello
var _address
var _size
var _continuous
var _choices
var _options = 0
var _parts
var _wanted_skill = null
var _every
var _deadline
var _idle = []
var _lives = {}
var _tidied = 0.0
var _told = {}
var _socket = null
var _unsent = StreamPeerBuffer.new()
var _awaiting = ""  # which part of the stream comes next
var _awaited_bytes = 0
var _flags = 0
var _unread = StreamPeerBuffer.new()
var _is_ready = false
var _session = null
var _seq = 0
var _prev = null
var _unanswered = 0
var _answered = 0
var _heard = 0.0
var _retry_at = 0.0


# Returns at once. Until the server answers, actions are idle.
func _init(bot_name, options):
	var low = Array(options.get("low", []))
	var high = Array(options.get("high", []))
	var observation = options.get("observation", 0)
	var names = null if observation is int else Array(observation)
	_size = observation if names == null else names.size()
	_continuous = low.size()
	_choices = Array(options.get("choices", []))
	_parts = Array(options.get("parts", []))
	_every = int(max(options.get("every", 1), 1))
	_deadline = options.get("deadline", 0.004)
	_address = _launched("ADDRESS", options.get("address", "tcp://127.0.0.1:5757"))
	_tidied = _now()
	lockstep = _launched("CLOCK", "lockstep" if options.get("lockstep") else "") == "lockstep"
	for i in range(low.size()):
		_idle.append(clamp(0.0, low[i], high[i]) if i < high.size() else 0.0)
	for count in _choices:
		_idle.append(0)
		_options += count
	_hello = {
		"type": "hello",
		"protocol": 1,
		"bot": _launched("BOT", bot_name),
		"observation": {"size": _size, "names": names},
		"action":
		{"low": low, "high": high, "choices": _choices, "names": options.get("action_names")},
		"learn": _launched("LEARN", "1" if options.get("learn", true) else "0") != "0",
		"opponent": options.get("opponent", false),
		"clock": "lockstep" if lockstep else "realtime",
		"rate": options.get("rate"),
		"learner": options.get("learner"),
		"settings": options.get("settings"),
		"copy": options.get("copy"),
		"parts": _parts,
		"seed": options.get("seed")
	}
	if _launched("SEED", "") != "":
		_hello["seed"] = int(_launched("SEED", ""))
	if not (_address.begins_with("tcp://") and _address.count(":") == 2):
		_fail("'%s' is not an address. Write it like tcp://127.0.0.1:5757." % _address)
	if options.get("skill") != null:
		set_skill(options.skill)
	_pump()


# The continuous values, then one index per choice.
# `reward` is a number, or a dictionary of its parts.
# `more` may hold truncated, mask, applied, human and dt.
func act(obs, reward = 0.0, terminated = false, more = {}):
	var rows = {}
	for key in more:
		rows[key] = null if more[key] == null else [more[key]]
	return act_batch([0], [obs], [reward], [terminated], rows)[0]


# act for many agents, with a row for each id in every argument. Agents may come and go.
func act_batch(ids, obs, reward = null, terminated = null, more = {}):
	var time = _now()
	var mask = more.get("mask")
	var applied = more.get("applied")
	var actions = []
	_check(ids, obs, reward, terminated, more)
	if error != "":
		for _id in ids:
			actions.append(_idle.duplicate())
		return actions

	var state = {"type": "state", "mask": null if mask == null else []}
	for key in ["ids", "terminated", "truncated", "human"]:
		state[key] = []
	for key in ["obs", "reward", "applied"]:
		state[key] = StreamPeerBuffer.new()
	state["parts"] = StreamPeerBuffer.new() if _parts.size() > 0 else null
	state["dt"] = null if more.get("dt") == null else StreamPeerBuffer.new()
	state["skill"] = _wanted_skill
	for row in range(ids.size()):
		var life = _lives.get(ids[row])
		var dead = _is_set(terminated, row)
		var cut = _is_set(more.get("truncated"), row)
		if life == null:
			life = {"action": _idle.duplicate(), "born": _seq + 1}
			_begin_step(life)
			_lives[ids[row]] = life
		else:
			_earn(life, 0.0 if reward == null else reward[row])
			life.dt += 0.0 if state.dt == null else more.dt[row]
			life.human += int(_is_set(more.get("human"), row))
			life.applied.append(Array(life.action if applied == null else applied[row]).duplicate())
		life["seen"] = time
		life["ended"] = dead or cut
		if life.ended or life.applied.size() % _every == 0:
			state.ids.append(ids[row])
			state.terminated.append(dead)
			state.truncated.append(cut)
			_close_step(state, life, obs[row], null if mask == null else mask[row])
	_decide(state, time)

	for row in range(ids.size()):
		var life = _lives[ids[row]]
		if mask != null:
			_obey(life.action, mask[row])
		if life.ended:
			_lives.erase(ids[row])
		actions.append(life.action.duplicate())
	if time - _tidied > FORGET_SECONDS:
		for id in _lives.keys():
			if _lives[id].seen < _tidied:
				_lives.erase(id)
		_tidied = time
	return actions


# Report a match: 1 for a win, 0.5 for a draw, 0 for a loss. False if it could not be sent.
func result(value):
	var sent = _send({"type": "result", "result": float(value)})
	if lockstep:
		_await_replies(_now() + COMPILE_SECONDS)
	return sent


# From 0 to 1, or "auto", which follows `result` towards an even game.
func set_skill(value):
	var is_share = (value is float or value is int) and value >= 0 and value <= 1
	if not is_share and str(value) != "auto":
		_fail('skill is %s; give a number from 0 to 1, or "auto".' % str(value))
	_wanted_skill = value


# Leave, once the bot has been saved.
func close():
	lockstep = true  # saving may take longer than a live game's server may be silent
	if connected and _send({"type": "bye", "save": true}):
		_await_replies(_now() + SAVE_SECONDS)
	_socket = null
	connected = false
	if error == "":
		error = "This bot has been closed. Connect again."


# ---- Lives ----


func _is_set(flags, i):
	return true if flags != null and flags[i] else false


func _check(ids, obs, reward, terminated, more):
	var seen = {}
	for id in ids:
		if seen.has(id):
			_fail("ids repeats %s; give each agent its own." % id)
		seen[id] = true
	var widths = {"obs": _size, "mask": _options, "applied": _idle.size()}
	var columns = {"obs": obs, "reward": reward, "terminated": terminated}
	for key in more:
		columns[key] = more[key]
	for key in columns:
		if columns[key] != null and columns[key].size() != ids.size():
			_fail("%s has %d entries for %d ids." % [key, columns[key].size(), ids.size()])
		elif columns[key] != null and widths.has(key):
			for row in columns[key]:
				if row.size() != widths[key]:
					_fail("%s has a row of %d; give %d values." % [key, row.size(), widths[key]])


func _begin_step(life):
	life["reward"] = 0.0
	life["dt"] = 0.0
	life["human"] = 0
	life["parts"] = {}
	life["applied"] = []


func _earn(life, reward):
	if not reward is Dictionary:
		life.reward += reward
		return
	for part in reward:
		if not _parts.has(str(part)):
			_fail("the reward has '%s', which is not among the option parts." % str(part))
		life.parts[str(part)] = life.parts.get(str(part), 0.0) + reward[part]
		life.reward += reward[part]


func _close_step(state, life, obs, mask):
	for value in obs:
		state.obs.put_float(float(value))
	state.reward.put_float(life.reward)
	for part in _parts:
		state.parts.put_float(life.parts.get(str(part), 0.0))
	if state.dt != null:
		state.dt.put_float(life.dt)
	for column in range(_idle.size()):
		state.applied.put_float(_blend(life, column))
	state.human.append(2 * life.human > life.applied.size())
	if mask != null:
		var flags = []
		for i in range(_options):
			flags.append(_is_set(mask, i))
		state.mask.append(flags)
	_begin_step(life)


# The mean of a continuous value over the frames, or the longest-held option of a choice.
func _blend(life, column):
	var held = []
	var sum = 0.0
	for frame in life.applied:
		held.append(float(frame[column]))
		sum += held.back()
	if held.size() == 0:
		return life.action[column]
	if column < _continuous:
		return sum / held.size()
	var longest = held[0]
	for option in held:
		if held.count(option) > held.count(longest):
			longest = option
	return longest


# A held choice may have become forbidden since it was made.
func _obey(action, mask):
	var first = 0
	for i in range(_choices.size()):
		if not mask[first + action[_continuous + i]]:
			action[_continuous + i] = 0
			for option in range(_choices[i] - 1, -1, -1):
				if mask[first + option]:
					action[_continuous + i] = option
		first += _choices[i]


# A late reply never reaches a life that began after its state was sent.
func _hold(reply):
	_answered = reply.seq
	skill = reply.get("skill", skill)
	for row in range(reply.ids.size()):
		var life = _lives.get(reply.ids[row])
		if life != null and life.born <= reply.seq:
			reply.actions.seek(4 * row * _idle.size())
			for i in range(_idle.size()):
				var value = reply.actions.get_float()
				life.action[i] = value if i < _continuous else int(value)
	for fault in reply.get("faults", []):
		_warn("fault", "a row was skipped: " + fault.message)


# ---- The session, kept up through restarts ----


func _now():
	return _clock.get_ticks_usec() / 1000000.0


func _launched(key, otherwise):
	var value = OS.get_environment("GAMEBOTS_" + key)
	return otherwise if value == "" else value


func _warn(kind, message):
	if not _told.has(kind):
		printerr("gamebots: " + message)
	_told[kind] = true


func _lose():
	connected = false
	var advice = "holding actions. Start one with: gamebots serve"
	_warn("lost", "no server answers at %s; %s" % [_address, advice])


func _fail(message):
	if error != "":
		return
	error = message
	connected = false
	push_error("gamebots: " + message)
	var tree = Engine.get_main_loop()
	if _launched("CLOCK", "") == "lockstep" and tree != null:
		tree.call("quit", 1)  # or the launcher would wait for ever


# A seq that is taken and never sent makes the next state's prev tell of a gap.
func _leave_gap():
	_seq += 1
	_prev = _seq


func _decide(state, started):
	if not lockstep:
		_pump()
	if state.ids.size() == 0:
		return
	if lockstep:
		_exchange(state)
	elif _send(state):
		_await_replies(started + _deadline)
	else:
		_leave_gap()


# Sends a state and waits for its actions, through a restart of the server if need be.
func _exchange(state):
	var before = _answered
	_heard = _now()
	while _answered == before and error == "":
		if _unanswered == 0 and _now() >= _retry_at:
			_send(state)
		_pause()
		_pump()
		var patience = RETURN_SECONDS if _seq > 0 else FIND_SECONDS
		if _now() - _heard > (COMPILE_SECONDS if _is_ready else patience):
			_fail("gave up on the server at %s." % _address)


func _await_replies(time):
	while _unanswered > 0 and connected and _now() < time:
		_pause()
		_pump()


# Godot cannot wait on a socket for a limited time, and Windows sleeps a millisecond at least.
func _pause():
	if OS.get_name() != "Windows" or _now() - _heard > 0.005:
		OS.delay_usec(20 if _now() - _heard < 0.05 else 1000)


func _send(request):
	if not _is_ready or _unanswered >= MOST_UNANSWERED or error != "":
		return false
	if _session == null and request.type != "hello":
		return false
	_seq += 1
	request["seq"] = _seq
	request["session"] = _session
	if request.type == "state":
		request["prev"] = _prev
		_prev = _seq
	var body = StreamPeerBuffer.new()
	body.big_endian = true
	_pack(body, request)
	_unsent.put_u8(2)
	_unsent.put_u64(body.get_size())
	_unsent.put_data(body.data_array)
	if _unanswered == 0:
		_heard = _now()
	_unanswered += 1
	_flush()
	return true


func _flush():
	if _unsent.get_size() == 0:
		return
	var outcome = _socket.put_partial_data(_unsent.data_array)
	if outcome[0] != OK:
		_drop()
	elif outcome[1] == _unsent.get_size():
		_unsent.clear()
	else:
		_unsent.seek(outcome[1])
		_unsent.data_array = _unsent.get_data(_unsent.get_available_bytes())[1]
		_unsent.seek(_unsent.get_size())


func _dial():
	var parts = _address.trim_prefix("tcp://").replace("localhost", "127.0.0.1").split(":")
	_socket = StreamPeerTCP.new()
	_socket.connect_to_host(parts[0], int(parts[1]))
	_awaiting = "connection"
	_unread.clear()
	_unread.big_endian = true
	_unsent.clear()
	_unsent.big_endian = true
	var greeting = [255, 0, 0, 0, 0, 0, 0, 0, 0, 127, 3, 0, 78, 85, 76, 76]  # ZMTP 3.0, NULL
	for i in range(64):
		_unsent.put_u8(greeting[i] if i < greeting.size() else 0)
	for byte in [4, 28, 5, 82, 69, 65, 68, 89, 11, 83, 111, 99, 107, 101, 116, 45, 84, 121, 112, 101]:
		_unsent.put_u8(byte)  # READY, Socket-Type
	_unsent.put_utf8_string("DEALER")


func _drop():
	if _unanswered > 0:
		_leave_gap()
	if _is_ready:
		_heard = _now()
	_socket = null
	_is_ready = false
	_unanswered = 0
	_retry_at = _now() + 0.1
	_lose()


# Moves the connection on by a step. Never waits.
func _pump():
	if error != "" or (_socket == null and _now() < _retry_at):
		return
	if _socket == null:
		_dial()
	if _socket.has_method("poll"):  # Godot 4
		_socket.poll()
	var status = _socket.get_status()
	if status != StreamPeerTCP.STATUS_CONNECTED:
		if status != StreamPeerTCP.STATUS_CONNECTING:
			_drop()
		return
	if _awaiting == "connection":
		_socket.set_no_delay(true)
		_expect("greeting", 64)
	_flush()
	while _socket != null and _socket.get_available_bytes() > 0:
		var wanted = min(_awaited_bytes - _unread.get_size(), _socket.get_available_bytes())
		_unread.put_data(_socket.get_data(int(wanted))[1])
		while _socket != null and _unread.get_size() == _awaited_bytes:
			_unread.seek(0)
			_take_part()
	if _session == null and _unanswered == 0 and _now() >= _retry_at:
		_send(_hello)
	if connected and not lockstep and _unanswered > 0 and _now() - _heard > SILENCE_SECONDS:
		_lose()


func _expect(part, bytes):
	_awaiting = part
	_awaited_bytes = bytes
	_unread.clear()


func _take_part():
	if _awaiting == "flags":
		_flags = _unread.get_u8()
		_expect("size", 8 if _flags & 2 else 1)
	elif _awaiting == "size":
		_expect("body", _unread.get_u64() if _flags & 2 else _unread.get_u8())
	elif _awaiting == "greeting" and _unread.get_u8() != 255:
		_drop()
	else:
		if _awaiting == "body" and _flags & 4:
			_is_ready = true
		elif _awaiting == "body" and (_flags & 1) == 0:
			_note(_unpack(_unread))
		_expect("flags", 1)


func _note(reply):
	_unanswered = int(max(_unanswered - 1, 0))
	_heard = _now()
	var code = reply.get("code", "")
	if code == "unknown_session":
		_session = null
	elif code == "busy" or code == "internal":
		_retry_at = _now() + 1.0
		_warn("busy", reply.message)
	elif reply.type == "error":
		_fail(reply.message)
	else:
		connected = error == ""
		_told.erase("lost")
		steps = reply.get("steps", steps)
		if reply.has("warning"):
			printerr("gamebots: " + reply.warning)
		if reply.type == "welcome":
			_session = reply.session
		elif reply.type == "action":
			_hold(reply)


# ---- msgpack. A binary column is a little-endian StreamPeerBuffer. ----


func _pack(out, value):
	if typeof(value) == TYPE_NIL:
		out.put_u8(0xc0)
	elif value is bool:
		out.put_u8(0xc3 if value else 0xc2)
	elif value is int:
		out.put_u8(0xd3)
		out.put_64(value)
	elif value is float:
		out.put_u8(0xcb)
		out.put_double(value)
	elif value is StreamPeerBuffer:
		out.put_u8(0xc6)
		out.put_u32(value.get_size())
		out.put_data(value.data_array)
	elif value is Array or value is Dictionary:
		out.put_u8(0xdd if value is Array else 0xdf)
		out.put_u32(value.size())
		for item in value:
			_pack(out, item)
			if value is Dictionary:
				_pack(out, value[item])
	else:
		out.put_u8(0xdb)
		out.put_utf8_string(str(value))


func _unpack(from):
	var tag = from.get_u8()
	if tag < 0x80 or tag >= 0xe0:
		return tag if tag < 0x80 else tag - 256
	if tag >= 0xc0 and tag <= 0xc3:
		return null if tag == 0xc0 else tag == 0xc3
	if tag >= 0xca and tag <= 0xd3:
		var kinds = ["float", "double", "u8", "u16", "u32", "u64", "8", "16", "32", "64"]
		return from.call("get_" + kinds[tag - 0xca])
	var count = tag & (15 if tag < 0xa0 else 31)
	if tag > 0xc0:
		var wide = 1 + (tag & 1) if tag >= 0xdc else tag - (0xd9 if tag >= 0xd9 else 0xc4)
		count = from.call(["get_u8", "get_u16", "get_u32"][wide])
	if tag >= 0xc4 and tag <= 0xc6:
		var column = StreamPeerBuffer.new()
		column.data_array = from.get_data(count)[1]
		return column
	if tag >= 0xa0 and tag < 0xdc:
		return from.get_utf8_string(count) if count > 0 else ""
	var is_map = tag < 0x90 or tag >= 0xde
	var items = []
	var fields = {}
	for _i in range(count):
		items.append(_unpack(from))
		if is_map:
			fields[items.back()] = _unpack(from)
	return fields if is_map else items
