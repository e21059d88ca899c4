// The gamebots client for Unity, Godot's C# and .NET. README.md is the guide.
// Once it is connected and has seen its largest batch, it allocates nothing.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.RegularExpressions;

namespace Gamebots
{
    public sealed class BotOptions
    {
        /// <summary>How many numbers the bot sees. Give this or Names.</summary>
        public int Size;
        public string[] Names, ActionNames;
        /// <summary>The bounds of each continuous action.</summary>
        public float[] Low = { }, High = { };
        /// <summary>The number of options of each discrete action.</summary>
        public int[] Choices = { };
        /// <summary>Decisions per game second: frames a second, divided by Every.</summary>
        public double? Rate;
        /// <summary>Decide on each Nth call, holding the action and summing rewards between.</summary>
        public int Every = 1;
        public string Address = "tcp://127.0.0.1:5757";
        public bool Learn = true, Opponent, Lockstep;
        /// <summary>The most seconds that a call waits, except in lockstep.</summary>
        public double Deadline = 0.004;
        public string Learner;
        public Dictionary<string, object> Settings = new Dictionary<string, object>();
        public long? Seed;
        /// <summary>If the bot is new, it starts as a copy of this one.</summary>
        public string Copy;
        /// <summary>The names of the reward's parts.</summary>
        public string[] Parts = { };
    }

    /// <summary>Use it from one thread at a time.</summary>
    public sealed class Bot : IDisposable
    {
        public const double AutoSkill = -1;
        const double ForgetSeconds = 600;

        sealed class Life
        {
            public float[] Action, Applied; // Applied has a row for each frame since the last decision
            public int Frames, Human;
            public long Born, Call; // its first state's seq; the last call that had it
            public double Reward, Dt, Seen;
            public double[] Parts;

            public void BeginStep()
            {
                Reward = Dt = Frames = Human = 0;
                Array.Clear(Parts, 0, Parts.Length);
            }
        }

        readonly Link link;
        readonly int size, continuous, width, options, every, partCount;
        readonly int[] choices, oneId = { 0 };
        readonly float[] idle, oneReward = { 0 }, oneDt = { 0 }, oneAction;
        readonly bool[] oneTerminated = { false }, oneTruncated = { false }, oneHuman = { false };
        readonly double deadline;
        readonly Dictionary<int, Life> lives = new Dictionary<int, Life>();
        readonly Stack<Life> spare = new Stack<Life>();
        readonly List<Life> rows = new List<Life>();
        readonly List<int> due = new List<int>();
        readonly Packer columns = new Packer();
        float[] actions = { };
        double tidied = Link.Now;
        double? wantedSkill;
        long calls;

        public bool Connected { get { return link.Connected; } }
        /// <summary>If so, nobody is watching: run as fast as you can.</summary>
        public bool Lockstep { get { return link.Lockstep; } }
        public long Steps { get { return link.Steps; } }
        /// <summary>Set it from 0 to 1, or to AutoSkill, which follows Result towards an even game.
        /// It reads as the number in force at the last answer.</summary>
        public double Skill
        {
            get { return link.Skill; }
            set
            {
                if (!(value >= 0 && value <= 1) && value != AutoSkill) throw new ArgumentException("Skill must be from 0 to 1, or Bot.AutoSkill.");
                wantedSkill = value;
            }
        }
        /// <summary>Why the bot has stopped for good, or null.</summary>
        public string Error { get { return link.Error; } }

        /// <summary>Returns at once. Until the server answers, actions are idle.</summary>
        public Bot(string name, BotOptions given)
        {
            if (given.Every < 1) throw new ArgumentException("Every is " + given.Every + "; give 1 or more.");
            if (given.Low.Length != given.High.Length) throw new ArgumentException("Give as many High as Low.");
            size = given.Names != null ? given.Names.Length : given.Size;
            choices = (int[])given.Choices.Clone();
            continuous = given.Low.Length;
            width = continuous + choices.Length;
            every = given.Every;
            partCount = given.Parts.Length;
            deadline = given.Deadline;
            idle = new float[width];
            oneAction = new float[width];
            for (int i = 0; i < continuous; i++) idle[i] = Math.Min(Math.Max(0, given.Low[i]), given.High[i]);
            foreach (int count in choices) options += count;

            bool lockstep = Link.Launched("CLOCK", given.Lockstep ? "lockstep" : "") == "lockstep";
            string seed = Link.Launched("SEED", null);
            var hello = new Dictionary<string, object>
            {
                { "protocol", 1 },
                { "bot", Link.Launched("BOT", name) },
                { "observation", new Dictionary<string, object> { { "size", size }, { "names", given.Names } } },
                { "action", new Dictionary<string, object> {
                    { "low", given.Low }, { "high", given.High }, { "choices", choices }, { "names", given.ActionNames } } },
                { "learn", Link.Launched("LEARN", given.Learn ? "1" : "0") != "0" },
                { "opponent", given.Opponent },
                { "clock", lockstep ? "lockstep" : "realtime" },
                { "rate", given.Rate },
                { "learner", given.Learner },
                { "settings", given.Settings },
                { "copy", given.Copy },
                { "parts", given.Parts },
                { "seed", seed != null ? long.Parse(seed, CultureInfo.InvariantCulture) : given.Seed },
            };
            link = new Link(Link.Launched("ADDRESS", given.Address), lockstep, hello, Hold);
            link.Pump(0);
        }

        /// <summary>The continuous values, then one index per choice, in an array that the next call reuses.</summary>
        public float[] Act(float[] obs, float? reward = null, bool terminated = false, bool truncated = false,
                           bool[] mask = null, float[] applied = null, bool human = false, float[] parts = null, float? dt = null)
        {
            if (obs.Length > size) throw new ArgumentException("obs has " + obs.Length + " values; give " + size + ".");
            oneReward[0] = reward ?? 0;
            oneDt[0] = dt ?? 0;
            oneTerminated[0] = terminated;
            oneTruncated[0] = truncated;
            oneHuman[0] = human;
            ActBatch(1, oneId, obs, reward.HasValue ? oneReward : null, oneTerminated, oneTruncated, mask, applied, oneHuman,
                     parts, dt.HasValue ? oneDt : null);
            Array.Copy(actions, oneAction, width);
            return oneAction;
        }

        /// <summary>Act for the first count agents of each array, row after row. Agents may come and go.</summary>
        public float[] ActBatch(int count, int[] ids, float[] obs, float[] reward = null, bool[] terminated = null,
                                bool[] truncated = null, bool[] mask = null, float[] applied = null, bool[] human = null,
                                float[] parts = null, float[] dt = null)
        {
            double now = Link.Now;
            Require("ids", ids, count);
            Require("obs", obs, count * size);
            Require("reward", reward, count);
            Require("terminated", terminated, count);
            Require("truncated", truncated, count);
            Require("mask", mask, count * options);
            Require("applied", applied, count * width);
            Require("human", human, count);
            Require("parts", parts, count * partCount);
            Require("dt", dt, count);
            if (parts != null && partCount == 0) throw new ArgumentException("Name the reward's parts in BotOptions.Parts.");
            if (actions.Length < count * width) actions = new float[count * width];
            rows.Clear();
            due.Clear();
            calls++;
            for (int row = 0; row < count; row++)
            {
                Life life;
                if (!lives.TryGetValue(ids[row], out life)) life = lives[ids[row]] = BeginLife();
                else if (life.Call == calls) throw new ArgumentException("ids repeats " + ids[row] + "; give each agent its own.");
                else if (life.Frames < every)
                {
                    life.Reward += reward == null ? 0 : reward[row];
                    life.Dt += dt == null ? 0 : dt[row];
                    for (int part = 0; parts != null && part < partCount; part++)
                    {
                        life.Parts[part] += parts[row * partCount + part];
                        life.Reward += reward == null ? parts[row * partCount + part] : 0;
                    }
                    life.Human += IsSet(human, row) ? 1 : 0;
                    Array.Copy(applied ?? life.Action, applied == null ? 0 : row * width, life.Applied, life.Frames++ * width, width);
                }
                life.Seen = now;
                life.Call = calls;
                rows.Add(life);
                if (life.Frames % every == 0 || IsSet(terminated, row) || IsSet(truncated, row)) due.Add(row);
            }

            if (!Lockstep) link.Pump(0);
            if (due.Count > 0)
            {
                WriteColumns(ids, obs, terminated, truncated, mask, dt != null);
                link.Decide(columns, now + deadline);
            }

            for (int row = 0; row < count; row++)
            {
                if (mask != null) Obey(rows[row].Action, mask, row * options);
                Array.Copy(rows[row].Action, 0, actions, row * width, width);
                if (IsSet(terminated, row) || IsSet(truncated, row)) EndLife(ids[row]);
            }
            if (now - tidied > ForgetSeconds)
            {
                due.Clear();
                foreach (var pair in lives) if (pair.Value.Seen < tidied) due.Add(pair.Key);
                foreach (int id in due) EndLife(id);
                tidied = now;
            }
            return actions;
        }

        /// <summary>Report a match: 1 for a win, 0.5 for a draw, 0 for a loss. False if it could not be sent.</summary>
        public bool Result(double result)
        {
            columns.Clear();
            columns.Key("result").Real(result);
            bool sent = link.Send("result", columns);
            if (Lockstep) link.AwaitReplies(Link.Now + Link.CompileSeconds);
            return sent;
        }

        /// <summary>Leave, once the bot has been saved.</summary>
        public void Dispose() { link.Close(); }

        static bool IsSet(bool[] flags, int i) { return flags != null && flags[i]; }

        static void Require(string name, Array column, int length)
        {
            if (column != null && column.Length < length)
                throw new ArgumentException(name + " has " + column.Length + " values; give " + length + ".");
        }

        Life BeginLife()
        {
            Life life = spare.Count > 0 ? spare.Pop()
                : new Life { Action = new float[width], Applied = new float[every * width], Parts = new double[partCount] };
            Array.Copy(idle, life.Action, width);
            life.BeginStep();
            life.Born = link.Seq + 1;
            return life;
        }

        void EndLife(int id)
        {
            spare.Push(lives[id]);
            lives.Remove(id);
        }

        void WriteColumns(int[] ids, float[] obs, bool[] terminated, bool[] truncated, bool[] mask, bool isTimed)
        {
            columns.Clear();
            columns.Key("ids").List(due.Count);
            foreach (int row in due) columns.Whole(ids[row]);
            columns.Key("obs").Column(due.Count * size);
            foreach (int row in due) columns.Copy(obs, 4 * row * size, 4 * size);
            columns.Key("terminated").List(due.Count);
            foreach (int row in due) columns.Flag(IsSet(terminated, row));
            columns.Key("truncated").List(due.Count);
            foreach (int row in due) columns.Flag(IsSet(truncated, row));
            if (mask != null)
            {
                columns.Key("mask").List(due.Count);
                foreach (int row in due)
                {
                    columns.List(options);
                    for (int i = 0; i < options; i++) columns.Flag(mask[row * options + i]);
                }
            }
            columns.Key("reward").Column(due.Count);
            foreach (int row in due) columns.Cell((float)rows[row].Reward);
            if (partCount > 0) columns.Key("parts").Column(due.Count * partCount);
            foreach (int row in due) foreach (double part in rows[row].Parts) columns.Cell((float)part);
            if (isTimed)
            {
                columns.Key("dt").Column(due.Count);
                foreach (int row in due) columns.Cell((float)rows[row].Dt);
            }
            if (wantedSkill == AutoSkill) columns.Key("skill").Text("auto");
            else if (wantedSkill.HasValue) columns.Key("skill").Real(wantedSkill.Value);
            columns.Key("applied").Column(due.Count * width);
            foreach (int row in due) for (int i = 0; i < width; i++) columns.Cell(Blend(rows[row], i));
            columns.Key("human").List(due.Count);
            foreach (int row in due)
            {
                Life life = rows[row];
                columns.Flag(2 * life.Human > life.Frames);
                life.BeginStep();
            }
        }

        // The mean of a continuous value over the frames, or the longest-held option of a choice.
        float Blend(Life life, int column)
        {
            float longest = life.Action[column];
            double sum = 0;
            for (int i = 0, most = 0; i < life.Frames; i++)
            {
                float value = life.Applied[i * width + column];
                int count = 1;
                sum += value;
                for (int j = i + 1; column >= continuous && j < life.Frames; j++)
                    if (life.Applied[j * width + column] == value) count++;
                if (count > most) { most = count; longest = value; }
            }
            return life.Frames > 0 && column < continuous ? (float)(sum / life.Frames) : longest;
        }

        // A held choice may have become forbidden since it was made.
        void Obey(float[] action, bool[] mask, int first)
        {
            for (int i = 0; i < choices.Length; first += choices[i++])
            {
                if (mask[first + (int)action[continuous + i]]) continue;
                action[continuous + i] = 0;
                for (int option = choices[i] - 1; option >= 0; option--) if (mask[first + option]) action[continuous + i] = option;
            }
        }

        // A late reply never reaches a life that began after its state was sent.
        void Hold(long seq, Reader ids, Reader answers)
        {
            for (long left = ids.Number(); left > 0 && answers.Length >= 4 * width; left--, answers.At += 4 * width)
            {
                Life life;
                if (lives.TryGetValue((int)ids.Number(), out life) && life.Born <= seq)
                    Buffer.BlockCopy(answers.Data, answers.At, life.Action, 0, 4 * width);
            }
        }
    }

    // One session with a server, kept up through restarts.
    sealed class Link
    {
        public const double CompileSeconds = 180;
        const double SilenceSeconds = 2, FindSeconds = 10, SaveSeconds = 30, ReturnSeconds = 60;
        const int MostUnanswered = 64;

        public bool Connected, Lockstep;
        public long Seq, Steps;
        public double Skill = 1;
        public string Error;

        readonly string address;
        readonly IPEndPoint server;
        readonly Action<long, Reader, Reader> onActions;
        readonly Packer hello = new Packer(), unsent = new Packer(), unread = new Packer();
        Socket socket;
        string session;
        bool dialled, greeted, ready, toldLost, toldBusy, toldFault;
        int unanswered;
        long prev, answered;
        double heard, retryAt;

        public static double Now { get { return Stopwatch.GetTimestamp() / (double)Stopwatch.Frequency; } }

        public static string Launched(string key, string otherwise)
        {
            string value = Environment.GetEnvironmentVariable("GAMEBOTS_" + key);
            return string.IsNullOrEmpty(value) ? otherwise : value;
        }

        public Link(string address, bool lockstep, Dictionary<string, object> fields, Action<long, Reader, Reader> onActions)
        {
            Match parts = Regex.Match(address.Replace("localhost", "127.0.0.1"), @"^tcp://\[?([^\]]+)\]?:(\d{1,5})$");
            IPAddress host;
            if (!IPAddress.TryParse(parts.Groups[1].Value, out host))
                throw new ArgumentException("'" + address + "' is not an address. Write it like tcp://127.0.0.1:5757.");
            server = new IPEndPoint(host, int.Parse(parts.Groups[2].Value, CultureInfo.InvariantCulture));
            this.address = address;
            this.onActions = onActions;
            Lockstep = lockstep;
            foreach (var field in fields) hello.Key(field.Key).Any(field.Value);
        }

        public void Decide(Packer columns, double deadline)
        {
            if (Lockstep) Exchange(columns);
            else if (Send("state", columns)) AwaitReplies(deadline);
            else prev = ++Seq; // so that the next state's prev tells of the gap
        }

        public bool Send(string type, Packer fields)
        {
            if (!ready || unanswered >= MostUnanswered || Error != null || (session == null && fields != hello)) return false;
            int start = unsent.Size;
            unsent.Tag(2, 0, 8);
            unsent.Tag(0xde, 4 + fields.Keys, 2);
            unsent.Text("type").Text(type).Text("session").Text(session).Text("seq").Whole(++Seq);
            unsent.Text("prev");
            if (type == "state" && prev > 0) unsent.Whole(prev); else unsent.Text(null);
            if (type == "state") prev = Seq;
            unsent.Copy(fields.Data, 0, fields.Size);
            for (int i = 0; i < 4; i++) unsent.Data[start + 8 - i] = (byte)((unsent.Size - start - 9) >> 8 * i);
            if (unanswered++ == 0) heard = Now;
            Flush();
            return true;
        }

        public void AwaitReplies(double until)
        {
            while (unanswered > 0 && Connected && Now < until) Pump(until - Now);
        }

        // Moves the connection on by a step, waiting at most this long for something to happen.
        public void Pump(double seconds)
        {
            int microseconds = 1000 * (int)(1000 * Math.Min(Math.Max(seconds, 0), unsent.Size > 0 ? 0.001 : 1));
            if (Error != null) return;
            if (socket == null && Now >= retryAt) Dial();
            if (socket != null && !dialled)
            {
                if (socket.Poll(0, SelectMode.SelectError)) Drop();
                else dialled = socket.Poll(0, SelectMode.SelectWrite);
            }
            if (dialled) Flush();
            if (!dialled)
            {
                if (microseconds > 0) System.Threading.Thread.Sleep(microseconds / 1000);
                return;
            }
            if (socket.Poll(microseconds, SelectMode.SelectRead))
            {
                SocketError problem;
                int at = unread.Grow(65536), got = socket.Receive(unread.Data, at, 65536, SocketFlags.None, out problem);
                unread.Size = at + Math.Max(got, 0);
                if (got > 0) ReadFrames();
                else if (problem != SocketError.WouldBlock) Drop();
            }
            if (session == null && unanswered == 0 && Now >= retryAt) Send("hello", hello);
            if (Connected && !Lockstep && unanswered > 0 && Now - heard > SilenceSeconds) Lose();
        }

        public void Close()
        {
            var fields = new Packer();
            fields.Key("save").Flag(true);
            Lockstep = true; // saving may take longer than a live game's server may be silent
            if (Connected && Send("bye", fields)) AwaitReplies(Now + SaveSeconds);
            if (socket != null) socket.Close();
            Connected = false;
            Error = Error ?? "This bot has been closed. Connect again.";
        }

        // Sends a state and waits for its actions, through a restart of the server if need be.
        void Exchange(Packer columns)
        {
            heard = Now;
            for (long before = answered; answered == before;)
            {
                if (Error != null) throw new InvalidOperationException("gamebots: " + Error);
                if (unanswered == 0 && Now >= retryAt) Send("state", columns);
                Pump(0.02);
                if (Now - heard > (ready ? CompileSeconds : Seq > 0 ? ReturnSeconds : FindSeconds))
                    Fail("gave up on the server at " + address + ".");
            }
        }

        void Dial()
        {
            foreach (char part in "\u00ff\0\0\0\0\0\0\0\0\u007f\u0003\0NULL".PadRight(64, '\0')
                                  + "\u0004\u001c\u0005READY\u000bSocket-Type\0\0\0\u0006DEALER")
                unsent.Tag(part, 0, 0);
            socket = new Socket(server.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true, Blocking = false };
            try { socket.Connect(server); }
            catch (SocketException problem)
            {
                if (problem.SocketErrorCode != SocketError.WouldBlock && problem.SocketErrorCode != SocketError.InProgress) Drop();
            }
        }

        void Flush()
        {
            if (unsent.Size == 0) return;
            SocketError problem;
            unsent.Discard(Math.Max(socket.Send(unsent.Data, 0, unsent.Size, SocketFlags.None, out problem), 0));
            if (problem != SocketError.Success && problem != SocketError.WouldBlock) Drop();
        }

        void Drop()
        {
            socket.Close();
            if (unanswered > 0) prev = ++Seq; // what became of them is unknown, so leave a gap
            if (ready) heard = Now;
            socket = null;
            dialled = greeted = ready = false;
            unanswered = unsent.Size = unread.Size = 0;
            retryAt = Now + 0.1;
            Lose();
        }

        void ReadFrames()
        {
            var left = new Reader { Data = unread.Data, End = unread.Size };
            if (!greeted)
            {
                if (left.Length < 64) return;
                if (left.Data[0] != 0xff) { Drop(); return; }
                left.At = 64;
                greeted = true;
            }
            while (left.Length >= 2 && left.Length >= ((left.Data[left.At] & 2) != 0 ? 9 : 2))
            {
                Reader frame = left;
                long flags = frame.Take(1), length = frame.Take((flags & 2) != 0 ? 8 : 1);
                if (length > frame.Length) break;
                left.At = frame.End = frame.At + (int)length;
                if ((flags & 4) != 0) ready = true;
                else if ((flags & 1) == 0) Note(frame);
            }
            unread.Discard(left.At);
        }

        void Note(Reader reply)
        {
            Reader type = reply.Field("type").Skip();
            unanswered = Math.Max(unanswered - 1, 0);
            heard = Now;
            if (type.Is("error"))
            {
                string code = reply.Text("code"), message = reply.Text("message");
                if (code == "unknown_session") session = null;
                else if (code != "busy" && code != "internal") Fail(message);
                else
                {
                    retryAt = Now + 1;
                    if (!toldBusy) Log(message);
                    toldBusy = true;
                }
                return;
            }
            Connected = Error == null;
            toldLost = false;
            if (reply.Field("warning").Length > 0) Log(reply.Text("warning"));
            Reader steps = reply.Field("steps");
            if (steps.Length > 0) Steps = steps.Number();
            if (type.Is("welcome")) session = reply.Text("session");
            if (!type.Is("action")) return;
            answered = reply.Field("seq").Number();
            onActions(answered, reply.Field("ids"), reply.Field("actions").Skip());
            Reader skill = reply.Field("skill"), faults = reply.Field("faults");
            if (skill.Length > 0) Skill = skill.Real();
            if (toldFault || faults.Number() == 0) return;
            Log("a row was skipped: " + faults.Text("message"));
            toldFault = true;
        }

        void Lose()
        {
            if (!toldLost) Log("no server answers at " + address + "; holding actions. Start one with: gamebots serve");
            Connected = false;
            toldLost = true;
        }

        void Fail(string message)
        {
            Error = message;
            Connected = false;
            Log(message);
            // An engine would catch the exception on every frame, and the launcher would wait for ever.
            if (Launched("CLOCK", null) == "lockstep") Environment.Exit(1);
        }

        static void Log(string message)
        {
#if UNITY_5_3_OR_NEWER
            UnityEngine.Debug.LogWarning("gamebots: " + message);
#else
            Console.Error.WriteLine("gamebots: " + message);
#endif
        }
    }

    // Writes msgpack into a buffer that only grows.
    sealed class Packer
    {
        public byte[] Data = new byte[1024];
        public int Size, Keys;
        readonly float[] cell = { 0 };

        public void Clear() { Size = Keys = 0; }
        public void Discard(int count) { Buffer.BlockCopy(Data, count, Data, 0, Size -= count); }
        public Packer Key(string name) { Keys++; return Text(name); }
        public void Flag(bool value) { Tag(value ? 0xc3 : 0xc2, 0, 0); }
        public void Whole(long value) { Tag(0xd3, value, 8); }
        public void Real(double value) { Tag(0xcb, BitConverter.DoubleToInt64Bits(value), 8); }
        public void List(int count) { Tag(0xdd, count, 4); }
        public void Column(int floats) { Tag(0xc6, 4 * floats, 4); }
        public void Cell(float value) { cell[0] = value; Copy(cell, 0, 4); }

        public int Grow(int count)
        {
            if (Size + count > Data.Length) Array.Resize(ref Data, 2 * (Size + count));
            return (Size += count) - count;
        }

        public void Copy(Array from, int firstByte, int bytes)
        {
            int at = Grow(bytes);
            Buffer.BlockCopy(from, firstByte, Data, at, bytes);
        }

        public void Tag(int tag, long value, int width)
        {
            int at = Grow(1 + width);
            Data[at++] = (byte)tag;
            while (width-- > 0) Data[at++] = (byte)(value >> 8 * width);
        }

        public Packer Text(string text)
        {
            if (text == null) { Tag(0xc0, 0, 0); return this; }
            int count = Encoding.UTF8.GetByteCount(text);
            Tag(0xdb, count, 4);
            int at = Grow(count);
            Encoding.UTF8.GetBytes(text, 0, text.Length, Data, at);
            return this;
        }

        public void Any(object value)
        {
            var map = value as Dictionary<string, object>;
            var list = value as Array;
            if (value == null || value is string) Text((string)value);
            else if (value is bool) Flag((bool)value);
            else if (value is int || value is long) Whole(Convert.ToInt64(value));
            else if (list != null) { List(list.Length); foreach (object item in list) Any(item); }
            else if (map != null) { Tag(0xde, map.Count, 2); foreach (var pair in map) Text(pair.Key).Any(pair.Value); }
            else Real(Convert.ToDouble(value));
        }
    }

    // Reads msgpack where it lies. An absent field reads as 0, or as empty.
    struct Reader
    {
        public byte[] Data;
        public int At, End;

        public int Length { get { return End - At; } }
        public long Number() { long items, bytes; return Head(out items, out bytes); }

        public double Real() { return Data[At] == 0xcb ? BitConverter.Int64BitsToDouble(Number()) : Number(); }

        public long Take(int width)
        {
            long value = 0;
            while (width-- > 0 && At < End) value = value << 8 | Data[At++];
            return value;
        }

        // Moves past one value, and gives the bytes of it if it is a string.
        public Reader Skip()
        {
            Reader text = this;
            for (long left = 1, items, bytes; left > 0 && At < End; left += items - 1)
            {
                Head(out items, out bytes);
                text.At = At;
                text.End = At += (int)Math.Min(bytes, Length);
            }
            return text;
        }

        public bool Is(string word)
        {
            if (Length != word.Length) return false;
            for (int i = 0; i < word.Length; i++) if (Data[At + i] != word[i]) return false;
            return true;
        }

        public Reader Field(string key)
        {
            Reader map = this;
            for (long items = map.Number(); items > 0 && map.Length > 0; items -= 2, map.Skip())
                if (map.Skip().Is(key)) return map;
            map.At = map.End;
            return map;
        }

        public string Text(string key)
        {
            Reader text = Field(key).Skip();
            return Encoding.UTF8.GetString(Data, text.At, text.Length);
        }

        // Gives an integer's value, the items of a list or map, or a string's length.
        long Head(out long items, out long bytes)
        {
            int tag = (int)Take(1);
            items = bytes = 0;
            if (tag < 0x80 || tag >= 0xe0) return tag < 0x80 ? tag : tag - 256;
            if (tag < 0xa0) return items = (tag & 15) * (tag < 0x90 ? 2 : 1);
            if (tag < 0xc0) return bytes = tag & 31;
            if (tag >= 0xc4 && tag <= 0xc6) return bytes = Take(1 << (tag - 0xc4));
            if (tag >= 0xd9 && tag <= 0xdb) return bytes = Take(1 << (tag - 0xd9));
            if (tag >= 0xdc) return items = Take(2 << (tag & 1)) * (tag < 0xde ? 1 : 2);
            if (tag < 0xca || tag > 0xd3) return 0;
            int width = 1 << (tag & 3), spare = tag >= 0xd0 ? 64 - 8 * width : 0;
            return Take(width) << spare >> spare;
        }
    }
}
