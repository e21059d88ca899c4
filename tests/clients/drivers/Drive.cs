// See drive.py. Each line of output ends with the bytes that its call allocated.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using Gamebots;

static class Drive
{
    static readonly Queue<float> Words = new Queue<float>(
        File.ReadAllText(Environment.GetEnvironmentVariable("SCRIPT")).Split(new char[0], StringSplitOptions.RemoveEmptyEntries)
            .Select(word => float.Parse(word.Replace("inf", "Infinity").Replace("nan", "NaN"), CultureInfo.InvariantCulture)));

    static int Next() { return (int)Words.Dequeue(); }
    static float[] Floats(int count) { return Enumerable.Range(0, count).Select(_ => Words.Dequeue()).ToArray(); }
    static int[] Ints(int count) { return Floats(count).Select(value => (int)value).ToArray(); }
    static bool[] Flags(int count) { return Floats(count).Select(value => value != 0).ToArray(); }

    static float? First(float[] values) { return values == null ? (float?)null : values[0]; }

    static void Main()
    {
        int size = Next(), continuous = Next(), choiceCount = Next(), width = continuous + choiceCount;
        var given = new BotOptions { Size = size, Every = Next(), Lockstep = Next() != 0, Deadline = Words.Dequeue() };
        given.Parts = new[] { "kill", "größe" }.Take(Next()).ToArray();
        given.Seed = 5;
        if (Next() != 0)
        {
            given.Copy = "origin";
            given.Names = new[] { "höhe", "b" };
            given.Learn = false;
            given.Opponent = true;
            given.Rate = 7.5;
            given.Learner = "auto";
            given.Settings["history"] = 2;
            given.Settings["discount"] = 0.75;
        }
        given.Low = Floats(continuous);
        given.High = Floats(continuous);
        given.Choices = Ints(choiceCount);
        using (var bot = new Bot("driven", given))
        {
            if (given.Copy != null) bot.Skill = 0.25;
            while (Words.Count > 0)
            {
                int command = Next();
                float value = Words.Dequeue();
                if (command == 1) Act(bot, (int)value, size, given.Choices.Sum(), width, given.Parts.Length);
                if (command == 2) bot.Result(value);
                if (command == 3) bot.Skill = value < 0 ? Bot.AutoSkill : value;
                for (float left = command == 5 ? 1000 * value : 20000; command > 3 && left > 0; left--)
                {
                    if (bot.Error != null || (command == 4 && bot.Connected == (value != 0))) break;
                    bot.ActBatch(0, new int[0], new float[0]);
                    System.Threading.Thread.Sleep(1);
                }
            }
        }
    }

    static void Act(Bot bot, int rows, int size, int options, int width, int partCount)
    {
        bool hasMask = Next() != 0, hasApplied = Next() != 0, hasParts = Next() != 0, hasDt = Next() != 0;
        int[] ids = Ints(rows);
        float[] reward = Floats(rows);
        bool[] terminated = Flags(rows), truncated = Flags(rows), human = Flags(rows);
        float[] obs = Floats(rows * size);
        bool[] mask = hasMask ? Flags(rows * options) : null;
        float[] applied = hasApplied ? Floats(rows * width) : null;
        float[] parts = hasParts ? Floats(rows * partCount) : null, dt = hasDt ? Floats(rows) : null;
        if (hasParts && rows % 2 == 1) reward = null;
        long before = GC.GetAllocatedBytesForCurrentThread();
        float[] actions = rows == 1 && ids[0] == 0
            ? bot.Act(obs, First(reward), terminated[0], truncated[0], mask, applied, human[0], parts, First(dt))
            : bot.ActBatch(rows, ids, obs, reward, terminated, truncated, mask, applied, human, parts, dt);
        long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
        var shown = new[] { (float)bot.Skill }.Concat(actions.Take(rows * width)).Select(value => value.ToString("G9", CultureInfo.InvariantCulture));
        Console.WriteLine("= {0} {1} {2} # {3}", bot.Connected ? 1 : 0, bot.Steps, string.Join(" ", shown), garbage);
    }
}
