function love.conf(t)
  local watched = os.getenv("GAMEBOTS_CLOCK") ~= "lockstep"
  t.window.title, t.window.width, t.window.height = "Catch", 544, 544
  t.modules.window, t.modules.graphics = watched, watched
  t.modules.audio, t.modules.sound, t.modules.joystick = false, false, false
end
