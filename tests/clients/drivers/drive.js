// See drive.py.
const gamebots = require("./gamebots.js");

const text = require("fs").readFileSync(process.env.SCRIPT, "utf8");
const words = text.trim().split(/\s+/).map((word) => Number(word.replace("inf", "Infinity"))).reverse();
const take = (count) => Array.from({ length: count }, () => words.pop());
const table = (rows, width) => Array.from({ length: rows }, () => take(width));
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

async function main() {
  const [size, continuous, choiceCount, every, lockstep, , everything] = take(7);
  const options = { observation: size, every, lockstep, low: take(continuous), high: take(continuous), choices: take(choiceCount) };
  const extras = { observation: ["höhe", "b"], learn: false, opponent: true, rate: 7.5, learner: "auto", seed: 5 };
  if (everything) Object.assign(options, extras, { settings: { history: 2, discount: 0.75 } });
  const bot = gamebots.connect("driven", options);
  while (words.length) {
    const [command, value] = take(2);
    if (command === 1) {
      const [hasMask, hasApplied] = take(2);
      const [ids, reward, terminated, truncated, human] = table(5, value);
      const obs = table(value, size);
      const mask = hasMask ? table(value, options.choices.reduce((sum, count) => sum + count, 0)) : undefined;
      const applied = hasApplied ? table(value, continuous + choiceCount) : undefined;
      const first = { truncated: truncated[0], mask: mask?.[0], applied: applied?.[0], human: human[0] };
      const actions = await (value === 1 && ids[0] === 0
        ? bot.act(obs[0], reward[0], terminated[0], first)
        : bot.actBatch(ids, obs, reward, terminated, { truncated, mask, applied, human }));
      console.log(["=", Number(bot.connected), bot.steps, ...actions.flat()].join(" "));
    } else if (command === 2) await bot.result(value);
    for (let left = command === 4 ? 1000 * value : 20000; command > 2 && left > 0; left--) {
      if (bot.error || (command === 3 && bot.connected === Boolean(value))) break;
      await bot.actBatch([], []);
      await pause(1);
    }
  }
  await bot.close();
}

main();
