-- A paddle learns to catch a falling ball. In this folder: love .
local gamebots = require("gamebots")

local WIDTH, HEIGHT, REACH, ROUND, UNIT, TICK = 60, 60, 4, 20, 8, 1 / 60
local bot = gamebots.connect("catch-lua", {
  observation = { "ball ahead", "ball height" }, low = { -1.5 }, high = { 1.5 }, rate = 15, every = 4,
})
math.randomseed(tonumber(os.getenv("GAMEBOTS_SEED") or os.time())) -- each launched copy gets its own
local paddle, ball, height = WIDTH / 2, WIDTH / 4, HEIGHT
local balls, caught, score, owed = 0, 0, "learning", 0

local function tick()
  local landed, miss = height == 0, math.abs(ball - paddle)
  local hit = landed and miss <= REACH and 1 or 0
  local action = bot:act({ ball - paddle, height }, landed and hit - miss / WIDTH or 0, landed)
  if not landed then
    paddle, height = math.min(math.max(paddle + action[1], 0), WIDTH), height - 1
    return
  end
  ball, height, balls, caught = math.random() * WIDTH, HEIGHT, balls + 1, caught + hit
  if balls % ROUND == 0 then
    score, caught = ("caught %d of %d"):format(caught, ROUND), 0
    print(score)
    io.stdout:flush()
  end
end

function love.update(seconds)
  owed = bot.lockstep and 10 or math.min(owed + seconds, 0.25)
  while owed >= TICK do
    tick()
    owed = owed - TICK
  end
end

function love.draw()
  love.graphics.clear(0.09, 0.13, 0.17)
  love.graphics.setColor(0.37, 0.82, 0.69)
  love.graphics.rectangle("fill", paddle * UNIT, (HEIGHT + 5) * UNIT, 2 * REACH * UNIT, 1.5 * UNIT)
  love.graphics.setColor(1, 0.81, 0.36)
  love.graphics.circle("fill", (ball + REACH) * UNIT, (HEIGHT + 4 - height) * UNIT, UNIT)
  love.graphics.setColor(0.91, 0.93, 0.96)
  love.graphics.printf(bot.error or bot.connected and score or "Waiting for: gamebots serve", 12, 10, 520)
end

function love.quit()
  bot:close()
end
