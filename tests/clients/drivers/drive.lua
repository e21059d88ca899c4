-- See drive.py.
local gamebots = require("gamebots")

local words = io.open(os.getenv("SCRIPT")):read("*a"):gmatch("%S+")
local special = { nan = 0 / 0, inf = math.huge, ["-inf"] = -math.huge }
local function number()
  local word = words()
  return word and (special[word] or tonumber(word))
end
local function take(count, read)
  local values = {}
  for i = 1, count do values[i] = (read or number)() end
  return values
end
local function rows(count, width) return take(count, function() return take(width) end) end

local size, continuous, choice_count = number(), number(), number()
local given = { observation = size, every = number(), lockstep = number() ~= 0, deadline = number(), seed = 5 }
given.parts = number() > 0 and { "kill", "größe" } or nil
if number() ~= 0 then
  given.copy, given.skill = "origin", 0.25
  given.observation, given.learn, given.opponent, given.rate = { "höhe", "b" }, false, true, 7.5
  given.learner, given.settings = "auto", { history = 2, discount = 0.75 }
end
given.low, given.high, given.choices = take(continuous), take(continuous), take(choice_count)
local options = 0
for _, count in ipairs(given.choices) do options = options + count end
local bot = gamebots.connect("driven", given)

for command in number do
  local value = number()
  if command == 1 then
    local has_mask, has_applied, has_parts, has_dt = number() ~= 0, number() ~= 0, number() ~= 0, number() ~= 0
    local ids, reward, terminated, truncated, human = take(value), take(value), take(value), take(value), take(value)
    local obs, more, actions = rows(value, size), { truncated = truncated, human = human }, nil
    more.mask = has_mask and rows(value, options) or nil
    more.applied = has_applied and rows(value, continuous + choice_count) or nil
    for row = 1, has_parts and value or 0 do
      reward[row] = {}
      for _, part in ipairs(given.parts) do reward[row][part] = number() end
    end
    more.dt = has_dt and take(value) or nil
    if value == 1 and ids[1] == 0 then
      for name, column in pairs(more) do more[name] = column[1] end
      actions = { bot:act(obs[1], reward[1], terminated[1], more) }
    else
      actions = bot:act_batch(ids, obs, reward, terminated, more)
    end
    for row, action in ipairs(actions) do actions[row] = table.concat(action, " ") end
    print("=", bot.connected and 1 or 0, bot.steps, bot.skill, table.concat(actions, " "))
  elseif command == 2 then
    bot:result(value)
  elseif command == 3 then
    bot:set_skill(value < 0 and "auto" or value)
  end
  for _ = 1, command == 5 and 1000 * value or command == 4 and 20000 or 0 do
    if bot.error or (command == 4 and bot.connected == (value ~= 0)) then break end
    bot:act_batch({}, {})
    require("socket").sleep(0.001)
  end
end
bot:close()
