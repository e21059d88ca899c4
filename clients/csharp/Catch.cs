// A paddle learns to catch a falling ball, drawn in the terminal.
//     mcs Catch.cs Gamebots.cs && mono Catch.exe
using System;
using System.Threading;
using Gamebots;

static class Catch
{
    const int Width = 60, Height = 60, Reach = 4, Round = 20;

    static int Main()
    {
        var options = new BotOptions
        {
            Names = new[] { "ball ahead", "ball height" },
            Low = new[] { -1.5f }, High = new[] { 1.5f },
            Rate = 15, Every = 4,
        };
        var random = new Random(int.Parse(Environment.GetEnvironmentVariable("GAMEBOTS_SEED") ?? "0"));
        var obs = new float[2];
        float paddle = Width / 2;
        using (var bot = new Bot("catch-csharp", options))
        {
            for (int balls = 1, caught = 0; bot.Error == null; balls++)
            {
                float ball = random.Next(Width);
                for (int height = Height; height >= 0; height--)
                {
                    obs[0] = ball - paddle;
                    obs[1] = height;
                    bool landed = height == 0;
                    int hit = landed && Math.Abs(obs[0]) <= Reach ? 1 : 0;
                    float[] action = bot.Act(obs, landed ? hit - Math.Abs(obs[0]) / Width : 0, landed);
                    caught += hit;
                    if (!landed) paddle = Math.Min(Math.Max(paddle + action[0], 0), Width);
                    if (!bot.Lockstep) Draw(paddle, ball, height);
                }
                if (balls % Round != 0) continue;
                Console.WriteLine(("caught " + caught + " of " + Round).PadRight(Width + 2 * Reach + 3));
                caught = 0;
            }
        }
        return 1;
    }

    static void Draw(float paddle, float ball, int height)
    {
        char[] line = new string('=', 2 * Reach + 1).PadLeft((int)paddle + 2 * Reach + 1).PadRight(Width + 2 * Reach + 1).ToCharArray();
        line[(int)ball + Reach] = "Oo."[3 * height / (Height + 1)]; // it grows as it nears
        Console.Write("|" + new string(line) + "|\r");
        Thread.Sleep(16);
    }
}
