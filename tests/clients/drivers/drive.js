// See drive.py.
const gamebots = require("./gamebots.js");

const text = require("fs").readFileSync(process.env.SCRIPT, "utf8");
const words = text.trim().split(/\s+/).map((word) => Number(word.replace("inf", "Infinity"))).reverse();
const take = (count) => Array.from({ length: count }, () => words.pop());
const table = (rows, width) => Array.from({ length: rows }, () => take(width));
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

async function main() {
  const [size, continuous, choiceCount, every, lockstep, , partCount, everything] = take(8);
  const options = { observation: size, every, lockstep, seed: 5, low: take(continuous), high: take(continuous), choices: take(choiceCount) };
  options.parts = ["kill", "größe"].slice(0, partCount);
  const extras = { observation: ["höhe", "b"], learn: false, opponent: true, rate: 7.5, learner: "auto" };
  if (everything) Object.assign(options, extras, { copy: "origin", skill: 0.25, settings: { history: 2, discount: 0.75 } });
  const bot = gamebots.connect("driven", options);
  while (words.length) {
    const [command, value] = take(2);
    if (command === 1) {
      const [hasMask, hasApplied, hasParts, hasDt] = take(4);
      const [ids, reward, terminated, truncated, human] = table(5, value);
      const obs = table(value, size);
      const mask = hasMask ? table(value, options.choices.reduce((sum, count) => sum + count, 0)) : undefined;
      const applied = hasApplied ? table(value, continuous + choiceCount) : undefined;
      if (hasParts) ids.forEach((_, row) => (reward[row] = Object.fromEntries(options.parts.map((part) => [part, words.pop()]))));
      const dt = hasDt ? take(value) : undefined;
      const first = { truncated: truncated[0], mask: mask?.[0], applied: applied?.[0], human: human[0], dt: dt?.[0] };
      const actions = await (value === 1 && ids[0] === 0
        ? bot.act(obs[0], reward[0], terminated[0], first)
        : bot.actBatch(ids, obs, reward, terminated, { truncated, mask, applied, human, dt }));
      console.log(["=", Number(bot.connected), bot.steps, bot.skill, ...actions.flat()].join(" "));
    } else if (command === 2) await bot.result(value);
    else if (command === 3) bot.skill = value < 0 ? "auto" : value;
    for (let left = command === 5 ? 1000 * value : 20000; command > 3 && left > 0; left--) {
      if (bot.error || (command === 4 && bot.connected === Boolean(value))) break;
      await bot.actBatch([], []);
      await pause(1);
    }
  }
  await bot.close();
}

main();
