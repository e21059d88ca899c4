-- The gamebots client for LÖVE, and for any Lua from 5.1 with LuaSocket. README.md is the guide.
local socket = require("socket")

local MOST_UNANSWERED = 64
local SECONDS = { silence = 2, find = 10, save = 30, come_back = 60, compile = 180, forget = 600 }
local GREETING = "\255\0\0\0\0\0\0\0\0\127\3\0NULL" .. ("\0"):rep(48) .. "\4\28\5READY\11Socket-Type\0\0\0\6DEALER"
local now, floor, char = socket.gettime, math.floor, string.char

---- msgpack ----

local function big_endian(value, width)
  local bytes = ""
  for _ = 1, width do
    bytes, value = char(value % 256) .. bytes, floor(value / 256)
  end
  return bytes
end

local function unsigned(data, at, width)
  local value = 0
  for i = at, at + width - 1 do value = value * 256 + data:byte(i) end
  return value
end

-- IEEE 754, big-endian, of 4 or 8 bytes. Lua before 5.3 has no string.pack.
local function float_bytes(value, width)
  if width == 4 and math.abs(value) >= 2 ^ 128 - 2 ^ 103 then value = value * math.huge end
  if string.pack then return string.pack(width == 4 and ">f" or ">d", value) end
  local digits, bias = width == 4 and 23 or 52, width == 4 and 127 or 1023
  local size, exponent, fraction = math.abs(value), 2 * bias + 1, 0
  if value ~= value then
    fraction = 2 ^ (digits - 1)
  elseif size < math.huge then
    exponent = size == 0 and 0 or math.max(select(2, math.frexp(size)) + bias - 2, 0)
    fraction = math.ldexp(size, digits + bias - 1 - exponent) -- its leading 1 carries into the exponent
    if width == 4 then fraction = fraction + 2 ^ 52 - 2 ^ 52 end -- rounds to a whole number
  end
  local low = 2 ^ (8 * width - 16)
  local high = (value < 0 and 32768 or 0) + exponent * (2 ^ digits / low) + floor(fraction / low)
  return big_endian(high, 2) .. big_endian(fraction % low, width - 2)
end

local function float_from(bytes)
  local digits, bias = #bytes == 4 and 23 or 52, #bytes == 4 and 127 or 1023
  local low, high = 2 ^ (8 * #bytes - 16), unsigned(bytes, 1, 2)
  local exponent = floor(high % 32768 * low / 2 ^ digits)
  local fraction = (high * low % 2 ^ digits + unsigned(bytes, 3, #bytes - 2)) / 2 ^ digits
  local size = exponent == 0 and fraction * 2 ^ (1 - bias) or (1 + fraction) * 2 ^ (exponent - bias)
  return high >= 32768 and -size or size
end

local Column = {} -- marks a list of numbers that travels as little-endian float32

local function pack(value, out)
  local kind = type(value)
  if kind == "boolean" then
    out[#out + 1] = value and "\195" or "\194"
  elseif kind == "string" then
    out[#out + 1] = "\219" .. big_endian(#value, 4) .. value
  elseif kind == "number" then
    local small = value % 1 == 0 and value >= 0 and value < 2 ^ 53
    out[#out + 1] = small and "\207" .. big_endian(floor(value), 8) or "\203" .. float_bytes(value, 8)
  elseif getmetatable(value) == Column then
    out[#out + 1] = "\198" .. big_endian(4 * #value, 4)
    for i = 1, #value do out[#out + 1] = float_bytes(value[i], 4):reverse() end
  elseif #value > 0 or next(value) == nil then
    out[#out + 1] = "\221" .. big_endian(#value, 4)
    for i = 1, #value do pack(value[i], out) end
  else
    local head, count = #out + 1, 0
    out[head] = ""
    for key, item in pairs(value) do
      pack(item, pack(key, out))
      count = count + 1
    end
    out[head] = "\222" .. big_endian(count, 2)
  end
  return out
end

-- Gives the value at `at`, and where the next one starts.
local function read(data, at)
  local tag = data:byte(at)
  at = at + 1
  if tag < 0x80 or tag >= 0xe0 then return tag < 0x80 and tag or tag - 256, at end
  if tag == 0xc0 then return nil, at end
  if tag == 0xc2 or tag == 0xc3 then return tag == 0xc3, at end
  if tag >= 0xca and tag <= 0xd3 then
    local width, value = floor(2 ^ (tag % 4)), 0
    if tag <= 0xcb then return float_from(data:sub(at, at + width - 1)), at + width end
    if tag >= 0xd0 and data:byte(at) >= 128 then value = -1 end
    for i = at, at + width - 1 do value = value * 256 + data:byte(i) end
    return value, at + width
  end
  local count = tag % (tag < 0xa0 and 16 or 32)
  if tag > 0xc0 then
    local width = floor(2 ^ (tag >= 0xdc and 1 + tag % 2 or tag - (tag >= 0xd9 and 0xd9 or 0xc4)))
    count, at = unsigned(data, at, width), at + width
  end
  if tag >= 0xa0 and tag < 0xdc then return data:sub(at, at + count - 1), at + count end
  local items = {}
  for i = 1, count do
    local key = i
    if tag < 0x90 or tag >= 0xde then key, at = read(data, at) end
    items[key], at = read(data, at)
  end
  return items, at
end

---- The session, kept up through restarts ----

local Bot = {}
Bot.__index = Bot

local function warn(bot, kind, message)
  if not bot.told[kind] then io.stderr:write("gamebots: ", message, "\n") end
  bot.told[kind] = true
end

local function lose(bot)
  bot.connected = false
  warn(bot, "lost", "no server answers at " .. bot.address .. "; holding actions. Start one with: gamebots serve")
end

local function fail(bot, message)
  bot.error, bot.connected = message, false
  warn(bot, "error", message)
  if bot.launched and bot.lockstep then os.exit(1) end -- LÖVE would show the error for ever, to nobody
end

-- A seq that is taken and never sent makes the next state's prev tell of a gap.
local function leave_gap(bot)
  bot.seq = bot.seq + 1
  bot.prev = bot.seq
end

local function drop(bot)
  bot.socket:close()
  if bot.unanswered > 0 then leave_gap(bot) end
  if bot.ready then bot.heard = now() end
  bot.socket, bot.ready, bot.unanswered, bot.retry_at = nil, false, 0, now() + 0.1
  lose(bot)
end

local function dial(bot)
  bot.socket, bot.unsent, bot.unread, bot.greeted = socket.tcp(), GREETING, "", false
  bot.socket:settimeout(0)
  local done, problem = bot.socket:connect(bot.host, bot.port)
  if done or problem == "timeout" then bot.socket:setoption("tcp-nodelay", true) else drop(bot) end
end

local function flush(bot)
  local sent, problem, partly = bot.socket:send(bot.unsent)
  if sent or problem == "timeout" then bot.unsent = bot.unsent:sub(floor(sent or partly) + 1) else drop(bot) end
end

local function send(bot, request)
  if not bot.ready or bot.unanswered >= MOST_UNANSWERED or bot.error then return false end
  if not bot.session and request ~= bot.hello then return false end
  bot.seq = bot.seq + 1
  request.seq, request.session = bot.seq, bot.session
  if request.type == "state" then request.prev, bot.prev = bot.prev, bot.seq end
  local body = table.concat(pack(request, {}))
  bot.unsent = bot.unsent .. "\2" .. big_endian(#body, 8) .. body
  if bot.unanswered == 0 then bot.heard = now() end
  bot.unanswered = bot.unanswered + 1
  flush(bot)
  return true
end

-- A late reply never reaches a life that began after its state was sent.
local function hold(bot, reply)
  local width = #bot.idle
  bot.answered, bot.skill = reply.seq, reply.skill or bot.skill
  for row, id in ipairs(reply.ids) do
    local life = bot.lives[id]
    for i = 1, life and life.born <= reply.seq and width or 0 do
      local last = 4 * ((row - 1) * width + i)
      local value = float_from(reply.actions:sub(last - 3, last):reverse())
      life.action[i] = i > bot.continuous and floor(value) or value
    end
  end
  if reply.faults and reply.faults[1] then warn(bot, "fault", "a row was skipped: " .. reply.faults[1].message) end
end

local function note(bot, reply)
  bot.unanswered, bot.heard = math.max(bot.unanswered - 1, 0), now()
  if reply.code == "unknown_session" then
    bot.session = nil
  elseif reply.code == "busy" or reply.code == "internal" then
    bot.retry_at = now() + 1
    warn(bot, "busy", reply.message)
  elseif reply.type == "error" then
    fail(bot, reply.message)
  else
    bot.connected, bot.told.lost, bot.steps = not bot.error, false, reply.steps or bot.steps
    if reply.warning then io.stderr:write("gamebots: ", reply.warning, "\n") end
    if reply.type == "welcome" then bot.session = reply.session end
    if reply.type == "action" then hold(bot, reply) end
  end
end

local function read_frames(bot)
  if not bot.greeted then
    if #bot.unread < 64 then return end
    if bot.unread:byte(1) ~= 255 then return drop(bot) end
    bot.greeted, bot.unread = true, bot.unread:sub(65)
  end
  while #bot.unread >= 2 do
    local data, flags = bot.unread, bot.unread:byte(1)
    local head = flags % 4 >= 2 and 9 or 2
    local last = #data >= head and head + unsigned(data, 2, head - 1)
    if not last or #data < last then return end
    bot.unread = data:sub(last + 1)
    if flags >= 4 then bot.ready = true elseif flags % 2 == 0 then note(bot, (read(data, head + 1))) end
  end
end

-- Moves the connection on by a step, waiting at most `seconds` for something to happen.
local function pump(bot, seconds)
  seconds = math.max(seconds, 0)
  if bot.error then return end
  if not bot.socket and now() >= bot.retry_at then dial(bot) end
  if not bot.socket then return seconds > 0 and socket.sleep(seconds) end
  local readable, writable = socket.select({ bot.socket }, #bot.unsent > 0 and { bot.socket } or nil, seconds)
  if readable[1] then
    local data, problem, partly = bot.socket:receive(2 ^ 20)
    bot.unread = bot.unread .. (data or partly)
    read_frames(bot)
    if bot.socket and problem and problem ~= "timeout" then drop(bot) end
  end
  if writable[1] and bot.socket then flush(bot) end
  if not bot.session and bot.unanswered == 0 and now() >= bot.retry_at then send(bot, bot.hello) end
  local silent = bot.unanswered > 0 and now() - bot.heard > SECONDS.silence
  if silent and bot.connected and not bot.lockstep then lose(bot) end
end

local function await_replies(bot, time)
  while bot.unanswered > 0 and bot.connected and now() < time do pump(bot, time - now()) end
end

-- Sends a state and waits for its actions, through a restart of the server if need be.
local function exchange(bot, state)
  local before = bot.answered
  bot.heard = now()
  while bot.answered == before do
    if bot.error then error("gamebots: " .. bot.error, 0) end
    if bot.unanswered == 0 and now() >= bot.retry_at then send(bot, state) end
    pump(bot, 0.02)
    local patience = bot.ready and SECONDS.compile or bot.seq > 0 and SECONDS.come_back or SECONDS.find
    if now() - bot.heard > patience then fail(bot, "gave up on the server at " .. bot.address .. ".") end
  end
end

---- Lives ----

local function is_set(flag) return flag ~= nil and flag ~= false and flag ~= 0 end

local function append(list, items)
  for i = 1, #items do list[#list + 1] = items[i] end
  return list
end

local function check_rows(name, rows, count, width)
  if rows and #rows ~= count then error(("gamebots: %s has %d rows for %d ids."):format(name, #rows, count), 3) end
  for _, row in ipairs(rows or {}) do
    if #row ~= width then error(("gamebots: %s has a row of %d; give %d values."):format(name, #row, width), 3) end
  end
end

-- The mean of a continuous value over the frames, or the longest-held option of a choice.
local function blend(bot, life, column)
  local sum, most, longest = 0, 0, life.action[column]
  for i, frame in ipairs(life.applied) do
    local count = 1
    sum = sum + frame[column]
    for j = i + 1, column > bot.continuous and #life.applied or 0 do
      if life.applied[j][column] == frame[column] then count = count + 1 end
    end
    if count > most then most, longest = count, frame[column] end
  end
  return most > 0 and column <= bot.continuous and sum / #life.applied or longest
end

-- A held choice may have become forbidden since it was made.
local function obey(bot, action, mask)
  local first = 1
  for i, count in ipairs(bot.choices) do
    if not is_set(mask[first + action[bot.continuous + i]]) then
      local allowed = 0
      for option = count - 1, 0, -1 do
        if is_set(mask[first + option]) then allowed = option end
      end
      action[bot.continuous + i] = allowed
    end
    first = first + count
  end
end

local function begin_step(life)
  life.reward, life.dt, life.human, life.parts, life.applied = 0, 0, 0, {}, {}
  return life
end

local function earn(bot, life, reward)
  life.reward = life.reward + (type(reward) == "table" and 0 or reward)
  for part, amount in pairs(type(reward) == "table" and reward or {}) do
    if not bot.is_part[part] then error("gamebots: the reward has '" .. part .. "', which is not among the option parts.", 3) end
    life.reward, life.parts[part] = life.reward + amount, (life.parts[part] or 0) + amount
  end
end

local function add_row(bot, state, id, life, obs, terminated, truncated, mask)
  local row = #state.ids + 1
  state.ids[row], state.reward[row], state.human[row] = id, life.reward, 2 * life.human > #life.applied
  state.terminated[row], state.truncated[row] = terminated, truncated
  append(state.obs, obs)
  for _, part in ipairs(bot.parts) do state.parts[#state.parts + 1] = life.parts[part] or 0 end
  if state.dt then state.dt[row] = life.dt end
  for column = 1, #bot.idle do state.applied[#state.applied + 1] = blend(bot, life, column) end
  if mask then
    state.mask[row] = {}
    for i = 1, #mask do state.mask[row][i] = is_set(mask[i]) end
  end
  begin_step(life)
end

-- act for many agents, with a row for each id in every argument. Agents may come and go.
function Bot:act_batch(ids, obs, reward, terminated, more)
  reward, terminated, more = reward or {}, terminated or {}, more or {}
  local time, truncated, human, mask, seen = now(), more.truncated or {}, more.human or {}, more.mask, {}
  check_rows("obs", obs, #ids, self.size)
  check_rows("mask", mask, #ids, self.options)
  check_rows("applied", more.applied, #ids, #self.idle)
  for _, id in ipairs(ids) do
    if seen[id] then error("gamebots: ids repeats " .. id .. "; give each agent its own.", 2) end
    seen[id] = true
  end
  local state = { type = "state", ids = {}, terminated = {}, truncated = {}, human = {}, mask = mask and {} }
  for _, name in ipairs({ "obs", "reward", "applied" }) do state[name] = setmetatable({}, Column) end
  state.parts, state.dt = self.parts[1] and setmetatable({}, Column), more.dt and setmetatable({}, Column)
  state.skill = self.wanted_skill
  for row, id in ipairs(ids) do
    local life, dead, cut = self.lives[id], is_set(terminated[row]), is_set(truncated[row])
    if life then
      earn(self, life, reward[row] or 0)
      life.dt = life.dt + (more.dt and more.dt[row] or 0)
      life.human = life.human + (is_set(human[row]) and 1 or 0)
      life.applied[#life.applied + 1] = append({}, more.applied and more.applied[row] or life.action)
    else
      life = begin_step({ action = append({}, self.idle), born = self.seq + 1 })
      self.lives[id] = life
    end
    life.seen, life.ended = time, dead or cut
    if life.ended or #life.applied % self.every == 0 then
      add_row(self, state, id, life, obs[row], dead, cut, mask and mask[row])
    end
  end

  if not self.lockstep then pump(self, 0) end
  if #state.ids > 0 then
    if self.lockstep then
      exchange(self, state)
    elseif send(self, state) then
      await_replies(self, time + self.deadline)
    else
      leave_gap(self)
    end
  end

  local actions = {}
  for row, id in ipairs(ids) do
    local life = self.lives[id]
    if mask then obey(self, life.action, mask[row]) end
    if life.ended then self.lives[id] = nil end
    actions[row] = append({}, life.action)
  end
  if time - self.tidied > SECONDS.forget then
    for id, life in pairs(self.lives) do
      if life.seen < self.tidied then self.lives[id] = nil end
    end
    self.tidied = time
  end
  return actions
end

-- The continuous values, then one index (from 0) per choice.
-- `reward` is a number, or a table of its parts by name. `more` may hold truncated, mask, applied, human and dt.
function Bot:act(obs, reward, terminated, more)
  local rows = {}
  for name, value in pairs(more or {}) do rows[name] = { value } end
  return self:act_batch({ 0 }, { obs }, { reward }, { terminated }, rows)[1]
end

-- Report a match: 1 for a win, 0.5 for a draw, 0 for a loss. False if it could not be sent.
function Bot:result(result)
  local sent = send(self, { type = "result", result = result })
  if self.lockstep then await_replies(self, now() + SECONDS.compile) end
  return sent
end

-- From 0 to 1, or "auto", which follows `result` towards an even game.
-- The field `skill` is the number in force at the last answer.
function Bot:set_skill(skill)
  if skill ~= "auto" and not (type(skill) == "number" and skill >= 0 and skill <= 1) then
    error("gamebots: skill is " .. tostring(skill) .. '; give a number from 0 to 1, or "auto".', 2)
  end
  self.wanted_skill = skill
end

-- Leave, once the bot has been saved.
function Bot:close()
  self.lockstep = true -- saving may take longer than a live game's server may be silent
  if self.connected and send(self, { type = "bye", save = true }) then await_replies(self, now() + SECONDS.save) end
  if self.socket then self.socket:close() end
  self.socket, self.connected, self.error = nil, false, self.error or "This bot has been closed. Connect again."
end

local function launched(key)
  local value = os.getenv("GAMEBOTS_" .. key)
  return value ~= "" and value or nil
end

-- Returns at once. Until the server answers, actions are idle.
local function connect(name, options)
  local low, high, choices = options.low or {}, options.high or {}, options.choices or {}
  local names = type(options.observation) == "table" and options.observation or nil
  local bot = setmetatable({
    connected = false, steps = 0, skill = 1, lockstep = options.lockstep or false, launched = launched("CLOCK"),
    address = launched("ADDRESS") or options.address or "tcp://127.0.0.1:5757",
    size = names and #names or options.observation, continuous = #low, choices = choices, options = 0,
    every = options.every or 1, deadline = options.deadline or 0.004, idle = {}, lives = {}, told = {},
    seq = 0, unanswered = 0, answered = 0, retry_at = 0, tidied = now(), parts = options.parts or {}, is_part = {},
  }, Bot)
  if bot.launched then bot.lockstep = bot.launched == "lockstep" end
  local host, port = bot.address:match("^tcp://%[?([^%]]+)%]?:(%d+)$")
  if not host then error("gamebots: '" .. bot.address .. "' is not an address. Write it like tcp://127.0.0.1:5757.", 2) end
  if not bot.size then error("gamebots: give observation: a size, or a list of names.", 2) end
  if bot.every < 1 then error("gamebots: every is " .. bot.every .. "; give 1 or more.", 2) end
  bot.host, bot.port = host == "localhost" and "127.0.0.1" or host, tonumber(port)
  for i = 1, #low do bot.idle[i] = math.min(math.max(0, low[i]), high[i] or 0) end
  for i, count in ipairs(choices) do bot.idle[#low + i], bot.options = 0, bot.options + count end
  for _, part in ipairs(bot.parts) do bot.is_part[part] = true end
  if options.skill then bot:set_skill(options.skill) end
  bot.hello = {
    type = "hello", protocol = 1, bot = launched("BOT") or name,
    observation = { size = bot.size, names = names },
    action = { low = low, high = high, choices = choices, names = options.action_names },
    learn = (launched("LEARN") or (options.learn == false and "0")) ~= "0", opponent = options.opponent or false,
    clock = bot.lockstep and "lockstep" or "realtime", rate = options.rate, copy = options.copy, parts = options.parts,
    learner = options.learner, settings = options.settings, seed = tonumber(launched("SEED") or "") or options.seed,
  }
  pump(bot, 0)
  return bot
end

return { connect = connect }
