// The gamebots client for Node (over TCP) and for browsers (over a WebSocket). README.md is the guide.
(() => {
  "use strict";

  const MOST_UNANSWERED = 64;
  const SECONDS = { silence: 2, find: 10, save: 30, comeBack: 60, compile: 180, forget: 600 };
  const inNode = Boolean(globalThis.process?.versions?.node);
  const now = () => performance.now() / 1000;
  const launched = (key) => (inNode && process.env[`GAMEBOTS_${key}`]) || undefined;

  // ---- msgpack ----

  const encoder = new TextEncoder();
  const decoder = new TextDecoder();
  let scratch = new DataView(new ArrayBuffer(4096));

  // A Float32Array travels as a binary column.
  function pack(message) {
    let size = 0;
    function reserve(count) {
      if (size + count > scratch.byteLength) {
        const larger = new Uint8Array(2 * (size + count));
        larger.set(new Uint8Array(scratch.buffer));
        scratch = new DataView(larger.buffer);
      }
      return (size += count) - count;
    }
    function head(tag, count) {
      const at = reserve(count === undefined ? 1 : 5);
      scratch.setUint8(at, tag);
      if (count !== undefined) scratch.setUint32(at + 1, count);
    }
    function bytes(tag, data) {
      head(tag, data.length);
      const at = reserve(data.length);
      new Uint8Array(scratch.buffer).set(data, at);
    }
    function write(value) {
      if (value === undefined || value === null) head(0xc0);
      else if (typeof value === "boolean") head(value ? 0xc3 : 0xc2);
      else if (typeof value === "string") bytes(0xdb, encoder.encode(value));
      else if (value instanceof Float32Array) bytes(0xc6, new Uint8Array(value.buffer));
      else if (Array.isArray(value)) head(0xdd, value.length), value.forEach(write);
      else if (typeof value !== "number") head(0xdf, Object.keys(value).length), Object.entries(value).flat().forEach(write);
      else if (value === (value | 0)) head(0xd2, value);
      else {
        head(0xcb);
        const at = reserve(8);
        scratch.setFloat64(at, value);
      }
    }
    write(message);
    return new Uint8Array(scratch.buffer.slice(0, size));
  }

  const NUMBERS = ["Float32", "Float64", "Uint8", "Uint16", "Uint32", "BigUint64", "Int8", "Int16", "Int32", "BigInt64"];

  function unpack(data) {
    const view = new DataView(data.buffer, data.byteOffset, data.length);
    let at = 0;
    const skip = (count) => (at += count) - count;
    const number = (tag) => Number(view[`get${NUMBERS[tag - 0xca]}`](skip(1 << (tag & 3))));
    const text = (count) => decoder.decode(data.subarray(skip(count), at));
    const list = (count) => Array.from({ length: count }, read);
    const map = (count) => Object.fromEntries(Array.from({ length: count }, () => list(2)));
    function read() {
      const tag = data[at++];
      if (tag < 0x80 || tag >= 0xe0) return (tag << 24) >> 24;
      if (tag < 0xc0) return tag < 0x90 ? map(tag & 15) : tag < 0xa0 ? list(tag & 15) : text(tag & 31);
      if (tag <= 0xc3) return tag === 0xc0 ? undefined : tag === 0xc3;
      if (tag <= 0xc6) {
        const count = number(tag + 8);
        return new DataView(data.buffer, data.byteOffset + skip(count), count);
      }
      if (tag <= 0xd3) return number(tag);
      if (tag <= 0xdb) return text(number(tag - 13));
      return (tag < 0xde ? list : map)(number(0xcd + (tag & 1)));
    }
    return read();
  }

  // ---- Transports. Each calls ready, message and closed, and gives send and close. ----

  function dialTcp(host, port, on) {
    const net = process.getBuiltinModule?.("net") ?? require("net");
    const socket = net.connect({ host: host === "localhost" ? "127.0.0.1" : host, port, noDelay: true });
    let unread = Buffer.alloc(0);
    let greeted = false;
    socket.write("\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL".padEnd(64, "\0"), "latin1");
    socket.write("\x04\x1c\x05READY\x0bSocket-Type\0\0\0\x06DEALER", "latin1");
    socket.on("error", () => {}).on("close", on.closed);
    socket.on("data", (data) => {
      unread = Buffer.concat([unread, data]);
      if (!greeted) {
        if (unread[0] !== 0xff) socket.destroy();
        if (unread.length < 64 || socket.destroyed) return;
        [greeted, unread] = [true, unread.subarray(64)];
      }
      for (let start; unread.length >= (start = unread[0] & 2 ? 9 : 2); ) {
        const flags = unread[0];
        const end = start + (flags & 2 ? unread.readUInt32BE(5) : unread[1]);
        if (unread.length < end) return;
        const body = unread.subarray(start, end);
        unread = unread.subarray(end);
        if (flags & 4) on.ready();
        else if (!(flags & 1)) on.message(body);
      }
    });
    socket.unref(); // a bot alone does not keep a program running
    return {
      send(body) {
        const head = Buffer.from([2, 0, 0, 0, 0, 0, 0, 0, 0]);
        head.writeUInt32BE(body.length, 5);
        socket.write(Buffer.concat([head, body]));
      },
      close: () => socket.destroy(),
    };
  }

  function dialWebSocket(address, on) {
    const socket = new WebSocket(address);
    socket.binaryType = "arraybuffer";
    socket.onopen = on.ready;
    socket.onclose = on.closed;
    socket.onmessage = (event) => on.message(new Uint8Array(event.data));
    return socket;
  }

  // ---- The session, kept up through restarts ----

  class Link {
    connected = false;
    steps = 0;
    error = null;
    seq = 0;
    #session; #prev; #socket; #wake;
    #ready = false; #closed = false;
    #unanswered = 0; #answered = 0; #heard = 0; #retryAt = 0;
    #told = new Set();

    constructor(address, hello, onActions) {
      Object.assign(this, { address, hello, onActions });
      const tcp = inNode && /^tcp:\/\/\[?([^\]]+)\]?:(\d{1,5})$/.exec(address);
      if (tcp) this.dial = (on) => dialTcp(tcp[1], Number(tcp[2]), on);
      else if (/^wss?:\/\//.test(address)) this.dial = (on) => dialWebSocket(address, on);
      else throw new Error(`gamebots: '${address}' is not an address. Write it like ${DEFAULT_ADDRESS}.`);
      this.mend();
    }

    // Takes the next step back to the server. Never waits.
    mend() {
      if (this.error || this.#closed || now() < this.#retryAt) return;
      this.#socket ??= this.dial({
        ready: () => ((this.#ready = true), this.#changed()),
        message: (body) => (this.#note(unpack(body)), this.#changed()),
        closed: () => (this.#drop(), this.#changed()),
      });
      if (!this.#session && !this.#unanswered) this.send(this.hello);
      const silent = this.#unanswered && now() - this.#heard > SECONDS.silence;
      if (silent && this.connected && this.hello.clock !== "lockstep") this.#lose();
    }

    send(request) {
      const session = request === this.hello ? undefined : this.#session;
      if (!this.#ready || this.#unanswered >= MOST_UNANSWERED || this.error) return false;
      if (!session && request !== this.hello) return false;
      this.#socket.send(pack({ ...request, seq: ++this.seq, session }));
      if (!this.#unanswered++) this.#heard = now();
      return true;
    }

    // A state that cannot go still takes a seq, so the next one's prev tells of the gap.
    sendState(columns) {
      if (!this.send({ type: "state", prev: this.#prev, ...columns })) this.seq++;
      this.#prev = this.seq;
    }

    // Sends a state and waits for its actions, through a restart of the server if need be.
    async exchange(columns) {
      const before = this.#answered;
      this.#heard = now();
      while (this.#answered === before) {
        if (this.error) throw new Error(`gamebots: ${this.error}`);
        if (this.#ready && this.#session && !this.#unanswered && now() >= this.#retryAt) this.sendState(columns);
        await this.#nextChange();
        const patience = this.#ready ? SECONDS.compile : this.seq ? SECONDS.comeBack : SECONDS.find;
        if (now() - this.#heard > patience) this.#fail(`gave up on the server at ${this.address}.`);
      }
    }

    async replies(seconds) {
      for (const until = now() + seconds; this.#unanswered && !this.error && now() < until; ) await this.#nextChange();
    }

    async close() {
      const leaving = this.connected && !this.#closed && this.send({ type: "bye", save: true });
      this.#closed = true;
      if (leaving) await this.replies(SECONDS.save);
      this.connected = false;
      this.error ??= "This bot has been closed. Connect again.";
      this.#socket?.close();
    }

    #nextChange() {
      this.mend();
      const earlier = this.#wake;
      return new Promise((resolve) => {
        const timer = setTimeout(() => this.#changed(), 20);
        this.#wake = () => (clearTimeout(timer), earlier?.(), resolve());
      });
    }

    #changed() {
      const wake = this.#wake;
      this.#wake = undefined;
      this.mend();
      wake?.();
    }

    #note(reply) {
      this.#unanswered = Math.max(this.#unanswered - 1, 0);
      this.#heard = now();
      if (reply.code === "unknown_session") this.#session = undefined;
      else if (reply.code === "busy" || reply.code === "internal") {
        this.#retryAt = now() + 1;
        this.#warn("busy", reply.message);
      } else if (reply.type === "error") this.#fail(reply.message);
      else {
        this.connected = !this.error;
        this.#told.delete("lost");
        this.steps = reply.steps ?? this.steps;
        if (reply.warning) console.warn(`gamebots: ${reply.warning}`);
        if (reply.type === "welcome") this.#session = reply.session;
        if (reply.type === "action") (this.#answered = reply.seq), this.onActions(reply);
        if (reply.faults?.length) this.#warn("fault", `a row was skipped: ${reply.faults[0].message}`);
      }
    }

    #drop() {
      if (this.#unanswered) this.#prev = ++this.seq; // what became of them is unknown, so leave a gap
      if (this.#ready) this.#heard = now();
      [this.#socket, this.#ready, this.#unanswered] = [undefined, false, 0];
      this.#retryAt = now() + (inNode ? 0.1 : 1); // a browser logs every attempt
      if (!this.#closed) this.#lose();
    }

    #lose() {
      this.connected = false;
      const command = this.address.startsWith("ws") ? "gamebots serve --websocket" : "gamebots serve";
      this.#warn("lost", `no server answers at ${this.address}; holding actions. Start one with: ${command}`);
    }

    #fail(message) {
      [this.error, this.connected] = [message, false];
      this.#warn("error", message);
    }

    #warn(kind, message) {
      if (!this.#told.has(kind)) console.warn(`gamebots: ${message}`);
      this.#told.add(kind);
    }
  }

  // ---- Lives ----

  const DEFAULT_ADDRESS = inNode ? "tcp://127.0.0.1:5757" : "ws://127.0.0.1:5758";

  function checkRows(name, rows, count, width) {
    if (rows && rows.length !== count) throw new Error(`gamebots: ${name} has ${rows.length} entries for ${count} ids.`);
    for (const row of rows && width !== undefined ? rows : []) {
      if (row?.length !== width) throw new Error(`gamebots: ${name} has a row of ${row?.length}; give ${width} values.`);
    }
  }

  class Bot {
    #link; #size; #continuous; #choices; #idle; #every; #parts; #wantedSkill;
    #skill = 1;
    #lives = new Map();
    #tidied = now();

    constructor(name, options) {
      const { observation, every = 1 } = options;
      const [low, high, choices] = [options.low, options.high, options.choices].map((list) => Array.from(list ?? []));
      const names = Array.isArray(observation) ? observation : undefined;
      if (!(every >= 1)) throw new Error(`gamebots: every is ${every}; give 1 or more.`);
      this.lockstep = launched("CLOCK") ? launched("CLOCK") === "lockstep" : Boolean(options.lockstep);
      [this.#size, this.#continuous, this.#choices, this.#every] = [names?.length ?? observation, low.length, choices, every];
      this.#idle = [...low.map((bound, i) => Math.min(Math.max(0, bound), high[i])), ...choices.map(() => 0)];
      this.#parts = Array.from(options.parts ?? []);
      if ((options.skill ?? null) !== null) this.skill = options.skill;
      const hello = {
        type: "hello",
        protocol: 1,
        bot: launched("BOT") ?? name,
        observation: { size: this.#size, names },
        action: { low, high, choices, names: options.actionNames },
        learn: launched("LEARN") ? launched("LEARN") !== "0" : (options.learn ?? true),
        opponent: Boolean(options.opponent),
        clock: this.lockstep ? "lockstep" : "realtime",
        rate: options.rate,
        learner: options.learner,
        settings: options.settings,
        copy: options.copy,
        parts: this.#parts,
        seed: launched("SEED") ? Number(launched("SEED")) : options.seed,
      };
      const address = launched("ADDRESS") ?? options.address ?? DEFAULT_ADDRESS;
      this.#link = new Link(address, hello, (reply) => this.#hold(reply));
    }

    get connected() { return this.#link.connected; }
    get steps() { return this.#link.steps; }
    get error() { return this.#link.error; }

    // Set it from 0 to 1, or to "auto", which follows `result` towards an even game.
    // It reads as the number in force at the last answer.
    get skill() { return this.#skill; }
    set skill(skill) {
      if (skill !== "auto" && !(typeof skill === "number" && skill >= 0 && skill <= 1)) {
        throw new Error(`gamebots: skill is ${JSON.stringify(skill)}; give a number from 0 to 1, or "auto".`);
      }
      this.#wantedSkill = skill;
    }

    // The continuous values, then one index per choice. In lockstep, a promise of them.
    // `reward` is a number, or an object of its parts.
    act(obs, reward = 0, terminated = false, { truncated, mask, applied, human, dt } = {}) {
      const more = { truncated: [truncated], mask: mask && [mask], applied: applied && [applied], human: [human] };
      if ((dt ?? null) !== null) more.dt = [dt];
      const actions = this.actBatch([0], [obs], [reward], [terminated], more);
      return this.lockstep ? actions.then((rows) => rows[0]) : actions[0];
    }

    // act for many agents, with a row for each id in every argument. Agents may come and go.
    actBatch(ids, obs, reward, terminated, { truncated, mask, applied, human, dt } = {}) {
      const time = now();
      if (new Set(ids).size !== ids.length) throw new Error("gamebots: ids repeats an id; give each agent its own.");
      for (const [name, column] of Object.entries({ reward, terminated, truncated, human, dt })) checkRows(name, column, ids.length);
      checkRows("obs", obs ?? [], ids.length, this.#size);
      checkRows("mask", mask, ids.length, this.#choices.reduce((sum, count) => sum + count, 0));
      checkRows("applied", applied, ids.length, this.#idle.length);

      const ends = (row) => terminated?.[row] || truncated?.[row];
      const due = [];
      const lives = Array.from(ids, (id, row) => {
        let life = this.#lives.get(id);
        if (life) {
          this.#earn(life, reward?.[row] ?? 0);
          life.dt += Number(dt?.[row] ?? 0);
          life.human += Boolean(human?.[row]);
          life.applied.push(Array.from(applied?.[row] ?? life.action));
        } else {
          life = this.#beginStep({ action: [...this.#idle], born: this.#link.seq + 1 });
          this.#lives.set(id, life);
        }
        life.seen = time;
        if (life.applied.length % this.#every === 0 || ends(row)) due.push(row);
        return life;
      });
      const flags = (column) => column && due.map((row) => Boolean(column[row]));
      const columns = due.length && {
        ids: due.map((row) => ids[row]),
        obs: Float32Array.from(due.flatMap((row) => Array.from(obs[row]))),
        reward: Float32Array.from(due, (row) => lives[row].reward),
        parts: this.#parts.length ? Float32Array.from(due.flatMap((row) => lives[row].parts)) : undefined,
        dt: dt && Float32Array.from(due, (row) => lives[row].dt),
        skill: this.#wantedSkill,
        applied: Float32Array.from(due.flatMap((row) => this.#blend(lives[row]))),
        human: due.map((row) => 2 * lives[row].human > lives[row].applied.length),
        terminated: flags(terminated),
        truncated: flags(truncated),
        mask: mask && due.map((row) => Array.from(mask[row], Boolean)),
      };
      for (const row of due) this.#beginStep(lives[row]);
      if (time - this.#tidied > SECONDS.forget) {
        for (const [id, life] of this.#lives) if (life.seen < this.#tidied) this.#lives.delete(id);
        this.#tidied = time;
      }

      const finish = () =>
        lives.map((life, row) => {
          if (mask) this.#obey(life.action, mask[row]);
          if (ends(row)) this.#lives.delete(ids[row]);
          return [...life.action];
        });
      if (this.lockstep) return Promise.resolve(columns && this.#link.exchange(columns)).then(finish);
      this.#link.mend();
      if (columns) this.#link.sendState(columns);
      return finish();
    }

    // Report a match: 1 for a win, 0.5 for a draw, 0 for a loss. False if it could not be sent.
    result(result) {
      const sent = this.#link.send({ type: "result", result: Number(result) });
      return this.lockstep ? this.#link.replies(SECONDS.compile).then(() => sent) : sent;
    }

    // A promise that is kept once the bot has been saved.
    close() {
      return this.#link.close();
    }

    #beginStep(life) {
      return Object.assign(life, { reward: 0, dt: 0, human: 0, parts: this.#parts.map(() => 0), applied: [] });
    }

    #earn(life, reward) {
      if (typeof reward !== "object") life.reward += Number(reward);
      else for (const [part, amount] of Object.entries(reward)) {
        if (!this.#parts.includes(part)) throw new Error(`gamebots: the reward has '${part}', which is not among the option parts.`);
        life.parts[this.#parts.indexOf(part)] += Number(amount);
        life.reward += Number(amount);
      }
    }

    // A late reply never reaches a life that began after its state was sent.
    #hold({ seq, ids, actions, skill }) {
      this.#skill = skill ?? this.#skill;
      ids.forEach((id, row) => {
        const life = this.#lives.get(id);
        if (life?.born <= seq) life.action = this.#idle.map((_, i, all) => actions.getFloat32(4 * (row * all.length + i), true));
      });
    }

    // The mean of the continuous values, and the longest-held choices.
    #blend({ action, applied }) {
      if (applied.length < 2) return applied[0] ?? action;
      return action.map((_, i) => {
        const held = applied.map((frame) => frame[i]);
        if (i < this.#continuous) return held.reduce((sum, value) => sum + value) / held.length;
        const counts = held.map((option) => held.filter((other) => other === option).length);
        return held[counts.indexOf(Math.max(...counts))];
      });
    }

    // A held choice may have become forbidden since it was made.
    #obey(action, mask) {
      let first = 0;
      this.#choices.forEach((count, i) => {
        const allowed = Array.from(mask.slice(first, (first += count)), Boolean);
        if (!allowed[action[this.#continuous + i]]) action[this.#continuous + i] = Math.max(allowed.indexOf(true), 0);
      });
    }
  }

  // Returns at once. Until the server answers, actions are idle.
  globalThis.gamebots = { connect: (name, options) => new Bot(name, options) };
  if (typeof module === "object") module.exports = globalThis.gamebots;
})();
