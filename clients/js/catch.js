// A paddle learns to catch a falling ball: on a canvas in index.html, or unseen with `node catch.js`.
const inPage = typeof document === "object";
const { connect } = inPage ? globalThis.gamebots : require("./gamebots.js");
const query = new URLSearchParams(inPage ? location.search : "");
const [WIDTH, HEIGHT, REACH, ROUND] = [60, 60, 4, 20];

const bot = connect(query.get("bot") ?? "catch-js", {
  observation: ["ball ahead", "ball height"],
  low: [-1.5],
  high: [1.5],
  rate: 15,
  every: 4,
  address: query.get("address"),
  lockstep: query.has("lockstep"),
  learn: !query.has("frozen"),
});

function draw(paddle, ball, height, score) {
  const pen = document.querySelector("canvas").getContext("2d");
  const unit = pen.canvas.width / (WIDTH + 2 * REACH);
  pen.fillStyle = "#16202c";
  pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.fillStyle = "#5fd0b0";
  pen.fillRect(paddle * unit, (HEIGHT + 5) * unit, 2 * REACH * unit, 1.5 * unit);
  pen.fillStyle = "#ffcf5c";
  pen.beginPath();
  pen.arc((ball + REACH) * unit, (HEIGHT + 4 - height) * unit, unit, 0, 2 * Math.PI);
  pen.fill();
  pen.fillStyle = "#e8eef4";
  pen.font = "16px sans-serif";
  pen.fillText(bot.error ?? (bot.connected ? score : "Waiting for: gamebots serve --websocket"), 12, 24);
}

async function play() {
  let [paddle, caught, score] = [WIDTH / 2, 0, "learning"];
  for (let balls = 1; !bot.error; balls++) {
    const ball = Math.random() * WIDTH;
    for (let height = HEIGHT; height >= 0; height--) {
      const [landed, miss] = [height === 0, Math.abs(ball - paddle)];
      const hit = landed && miss <= REACH ? 1 : 0;
      const [move] = await bot.act([ball - paddle, height], landed ? hit - miss / WIDTH : 0, landed);
      caught += hit;
      if (!landed) paddle = Math.min(Math.max(paddle + move, 0), WIDTH);
      if (inPage && (landed || !bot.lockstep)) draw(paddle, ball, height, score);
      if (!bot.lockstep) await new Promise((resume) => setTimeout(resume, 16));
    }
    if (balls % ROUND === 0) {
      [score, caught] = [`caught ${caught} of ${ROUND}`, 0];
      console.log(score);
    }
  }
}

play();
