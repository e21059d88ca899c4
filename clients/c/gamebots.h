/* The gamebots client for C99 and C++11. README.md beside this file is the guide.
 *
 * Define GAMEBOTS_IMPLEMENTATION before including it in one source file. Use a bot from one thread at a time.
 */
#ifndef GAMEBOTS_H
#define GAMEBOTS_H
#include <stdbool.h>
#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the default of every field. Nothing here has to outlive gb_open. */
typedef struct gb_options {
    const char *name;
    int size;                         /* how many numbers the bot sees */
    int continuous;                   /* the length of low and high */
    const float *low, *high;
    int choice_count;                 /* the length of choices */
    const int *choices;               /* the number of options of each discrete action */
    double rate;                      /* decisions per game second: frames a second, divided by every */
    int every;                        /* decide on each Nth call, holding the action between */
    const char *const *names;         /* one for each input */
    const char *const *action_names;  /* one for each continuous value, then one for each choice */
    const char *address;              /* tcp://127.0.0.1:5757 */
    bool frozen;                      /* play the bot's best, and teach it nothing */
    bool opponent;                    /* the side whose policy selfplay or match chooses */
    bool lockstep;                    /* wait for every reply, and for learning to keep pace */
    double deadline;                  /* otherwise the most seconds that a call waits: 0.004; negative: none */
    const char *learner;
    const char *settings;             /* such as "history=4 discount=0.95" */
    long long seed;
    const char *copy;                 /* if the bot is new, it starts as a copy of this one */
    int part_count;                   /* the length of parts */
    const char *const *parts;         /* the names of the reward's parts */
} gb_options;

/* A row for each agent, row after row. Any column but ids and obs may be NULL. */
typedef struct gb_batch {
    int rows;
    const int *ids;
    const float *obs, *reward;
    const bool *terminated, *truncated;
    const bool *mask;     /* a flag for each option, all choices end to end; false forbids */
    const float *applied; /* what drove the agent since the last call, if not the action it was given */
    const bool *human;    /* a person chose `applied` */
    const float *parts;   /* the share of the reward that came from each part; with no reward, all of it */
    const float *dt;      /* game seconds since the last call. Give it on every call, or never */
} gb_batch;

enum { GB_AUTO_SKILL = -1 };

typedef struct gb_bot gb_bot;

/* Returns at once, and never NULL. Until the server answers, actions are idle. */
gb_bot *gb_open(const gb_options *options);
/* The continuous values, then one index per choice, valid until the next call. */
const float *gb_act(gb_bot *bot, const float *obs, float reward, bool terminated);
const float *gb_act_batch(gb_bot *bot, const gb_batch *batch);
/* Report a match: 1 for a win, 0.5 for a draw, 0 for a loss. False if it could not be sent. */
bool gb_result(gb_bot *bot, double result);
/* From 0 to 1, or GB_AUTO_SKILL, which follows gb_result towards an even game. It starts at 1. */
void gb_set_skill(gb_bot *bot, double skill);
double gb_skill(const gb_bot *bot); /* the number in force at the last answer */
bool gb_connected(const gb_bot *bot);
bool gb_lockstep(const gb_bot *bot); /* if so, nobody is watching: skip drawing and sleeping */
long long gb_steps(const gb_bot *bot);
const char *gb_error(const gb_bot *bot); /* why the bot has stopped for good, or NULL */
void gb_close(gb_bot *bot);              /* waits until the bot is saved, then frees it */

#ifdef __cplusplus
}
#endif
#endif

#if defined(GAMEBOTS_IMPLEMENTATION) && !defined(GAMEBOTS_IMPLEMENTED)
#define GAMEBOTS_IMPLEMENTED
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef GAMEBOTS_LOG
#define GAMEBOTS_LOG(message) fprintf(stderr, "gamebots: %s\n", message)
#endif

/* ---- The platform ---- */

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32")
#endif
typedef SOCKET gb__socket;
#define GB__NO_SOCKET INVALID_SOCKET
#define gb__hang_up closesocket
#define gb__poll WSAPoll
#define gb__sleep Sleep
static bool gb__must_wait(void) { return WSAGetLastError() == WSAEWOULDBLOCK; }
static gb__socket gb__new_socket(void) {
    WSADATA unused;
    u_long on = 1;
    static bool started;
    if (!started) started = WSAStartup(MAKEWORD(2, 2), &unused) == 0;
    gb__socket made = socket(AF_INET, SOCK_STREAM, 0);
    ioctlsocket(made, FIONBIO, &on);
    return made;
}
static double gb__now(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}
#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>
typedef int gb__socket;
#define GB__NO_SOCKET (-1)
#define gb__hang_up close
#define gb__poll poll
#define gb__sleep(milliseconds) poll(NULL, 0, milliseconds)
static bool gb__must_wait(void) { return errno == EAGAIN || errno == EINPROGRESS || errno == EINTR; }
static gb__socket gb__new_socket(void) {
    gb__socket made = socket(AF_INET, SOCK_STREAM, 0);
    fcntl(made, F_SETFL, O_NONBLOCK);
    fcntl(made, F_SETFD, FD_CLOEXEC);
#ifdef SO_NOSIGPIPE
    int on = 1;
    setsockopt(made, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return made;
}
static double gb__now(void) {
#ifdef CLOCK_MONOTONIC
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
#else /* -std=c99 hides the monotonic clock */
    struct timeval now;
    gettimeofday(&now, NULL);
    return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
#endif
}
#endif
#ifdef MSG_NOSIGNAL
#define GB__QUIETLY MSG_NOSIGNAL
#else
#define GB__QUIETLY 0
#endif

/* ---- msgpack ---- */

typedef struct { unsigned char *data; size_t size, room; } gb__bytes;
typedef struct { const unsigned char *at, *end; } gb__span;

static void *gb__resize(void *block, size_t size) {
    if (!(block = realloc(block, size + 1))) abort();
    return block;
}
static unsigned char *gb__grow(gb__bytes *to, size_t count) {
    if (to->size + count >= to->room) {
        to->room = 2 * (to->size + count) + 64;
        to->data = (unsigned char *)gb__resize(to->data, to->room);
    }
    to->size += count;
    return to->data + to->size - count;
}
static void gb__put(gb__bytes *to, const void *data, size_t count) {
    if (count) memcpy(gb__grow(to, count), data, count);
}
static void gb__discard(gb__bytes *from, size_t count) {
    if (count) memmove(from->data, from->data + count, from->size -= count);
}
static void gb__tag(gb__bytes *to, int tag, uint64_t value, int width) {
    unsigned char *at = gb__grow(to, 1 + (size_t)width);
    *at++ = (unsigned char)tag;
    while (width--) *at++ = (unsigned char)(value >> 8 * width);
}
static void gb__chars(gb__bytes *to, const char *text, size_t count) {
    gb__tag(to, 0xdb, count, 4);
    gb__put(to, text, count);
}
static gb__bytes *gb__text(gb__bytes *to, const char *text) {
    if (text) gb__chars(to, text, strlen(text));
    else gb__tag(to, 0xc0, 0, 0);
    return to;
}
static void gb__whole(gb__bytes *to, long long value) { gb__tag(to, 0xd3, (uint64_t)value, 8); }
static void gb__flag(gb__bytes *to, bool value) { gb__tag(to, value ? 0xc3 : 0xc2, 0, 0); }
static void gb__list(gb__bytes *to, int count) { gb__tag(to, 0xdd, (uint64_t)count, 4); }
static void gb__map(gb__bytes *to, int count) { gb__tag(to, 0xde, (uint64_t)count, 2); }
static void gb__bin(gb__bytes *to, int floats) { gb__tag(to, 0xc6, 4 * (uint64_t)floats, 4); }
static void gb__real(gb__bytes *to, double value) {
    uint64_t bits;
    memcpy(&bits, &value, 8);
    gb__tag(to, 0xcb, bits, 8);
}
static void gb__cell(gb__bytes *to, float value) { gb__put(to, &value, 4); }
static void gb__texts(gb__bytes *to, const char *const *texts, int count) {
    gb__list(to, texts ? count : 0);
    for (int i = 0; texts && i < count; i++) gb__text(to, texts[i]);
}

static uint64_t gb__take(gb__span *from, int width) {
    uint64_t value = 0;
    while (width-- && from->at < from->end) value = value << 8 | *from->at++;
    return value;
}
/* Reads a value's head. Gives an integer's value, the items of a list or map, or a string's length. */
static long long gb__head(gb__span *from, long long *items, long long *bytes) {
    int tag = (int)gb__take(from, 1);
    *items = *bytes = 0;
    if (tag < 0x80 || tag >= 0xe0) return (signed char)tag;
    if (tag < 0xa0) return *items = (tag & 15) * (tag < 0x90 ? 2 : 1);
    if (tag < 0xc0) return *bytes = tag & 31;
    if (tag >= 0xc4 && tag <= 0xc6) return *bytes = (long long)gb__take(from, 1 << (tag - 0xc4));
    if (tag >= 0xd9 && tag <= 0xdb) return *bytes = (long long)gb__take(from, 1 << (tag - 0xd9));
    if (tag >= 0xdc) return *items = (long long)gb__take(from, 2 << (tag & 1)) * (tag < 0xde ? 1 : 2);
    if (tag < 0xca || tag > 0xd3) return 0;
    int width = 1 << (tag & 3), spare = tag >= 0xd0 ? 64 - 8 * width : 0;
    return (long long)(gb__take(from, width) << spare) >> spare;
}
static long long gb__number(gb__span *from) {
    long long items, bytes;
    return gb__head(from, &items, &bytes);
}
static double gb__fraction(gb__span from) {
    bool is_real = from.at < from.end && *from.at == 0xcb;
    long long bits = gb__number(&from);
    double value = (double)bits;
    if (is_real) memcpy(&value, &bits, 8);
    return value;
}
/* Moves past one value, and gives the bytes of it if it is a string. */
static gb__span gb__skip(gb__span *from) {
    gb__span text = *from;
    for (long long left = 1, items, bytes; left > 0 && from->at < from->end; left += items - 1) {
        gb__head(from, &items, &bytes);
        text.at = from->at;
        text.end = from->at += bytes < from->end - from->at ? bytes : from->end - from->at;
    }
    return text;
}
static bool gb__is(gb__span text, const char *word) {
    return (size_t)(text.end - text.at) == strlen(word) && !memcmp(text.at, word, strlen(word));
}
/* Where a map's value starts. An absent one reads as 0, or as empty. */
static gb__span gb__field(gb__span map, const char *key) {
    for (long long items = gb__number(&map); items > 0 && map.at < map.end; items -= 2) {
        if (gb__is(gb__skip(&map), key)) return map;
        gb__skip(&map);
    }
    map.at = map.end;
    return map;
}
static gb__span gb__string(gb__span map, const char *key) {
    gb__span value = gb__field(map, key);
    return gb__skip(&value);
}

/* ---- The session ---- */

enum { GB__BUCKETS = 2048, GB__MOST_UNANSWERED = 64, GB__HELLO_FIELDS = 13, GB__STATE_COLUMNS = 11 };
static const double GB__SILENCE_SECONDS = 2, GB__FIND_SECONDS = 10, GB__SAVE_SECONDS = 30;
static const double GB__RETURN_SECONDS = 60, GB__COMPILE_SECONDS = 180, GB__FORGET_SECONDS = 600;
enum { GB__GREETING, GB__HANDSHAKE, GB__READY };

typedef struct gb__life {
    struct gb__life *next;
    int id, frames, human;
    long long born, call; /* its first state's seq; the last call that had it */
    double reward, dt, seen, *parts;
    float *action, *applied; /* applied has a row for each frame since the last decision */
} gb__life;

struct gb_bot {
    int size, continuous, choice_count, options, width, every, part_count, *choices;
    double skill, wanted_skill, deadline, heard, retry_at, tidied;
    bool has_skill, lockstep, launched, connected, told_lost, told_fault, told_busy;
    char address[128], session[128], error[2560];
    struct sockaddr_in server;
    gb__socket socket;
    int phase, unanswered, room, *due;
    long long seq, prev, answered, steps, calls;
    gb__bytes hello, columns, out, in;
    gb__life *buckets[GB__BUCKETS], *spare, **rows;
    float *idle, *actions;
};

static void gb__warn(bool *told, const char *format, const char *detail, int length) {
    char message[2560];
    snprintf(message, sizeof message, format, length, detail);
    if (!*told) GAMEBOTS_LOG(message);
    *told = true;
}

static void gb__lose(gb_bot *bot) {
    bot->connected = false;
    gb__warn(&bot->told_lost, "no server answers at %.*s; holding actions. Start one with: gamebots serve",
             bot->address, -1);
}

static void gb__fail(gb_bot *bot, const char *format, const char *detail, int length) {
    snprintf(bot->error, sizeof bot->error, format, length, detail);
    bot->connected = false;
    GAMEBOTS_LOG(bot->error);
    if (bot->launched && bot->lockstep) exit(1); /* or the launcher would wait for ever */
}

static void gb__drop(gb_bot *bot) {
    if (bot->socket != GB__NO_SOCKET) gb__hang_up(bot->socket);
    if (bot->unanswered) bot->prev = ++bot->seq; /* what became of them is unknown, so leave a gap */
    if (bot->phase == GB__READY) bot->heard = gb__now();
    bot->socket = GB__NO_SOCKET;
    bot->phase = GB__GREETING;
    bot->unanswered = 0;
    bot->out.size = bot->in.size = 0;
    bot->retry_at = gb__now() + 0.1;
    gb__lose(bot);
}

static void gb__dial(gb_bot *bot) {
    static const char greeting[64] = "\xff\0\0\0\0\0\0\0\0\x7f\3\0NULL";
    int on = 1;
    bot->socket = gb__new_socket();
    setsockopt(bot->socket, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    gb__put(&bot->out, greeting, 64);
    gb__put(&bot->out, "\4\34\5READY\13Socket-Type\0\0\0\6DEALER", 30);
    if (connect(bot->socket, (struct sockaddr *)&bot->server, sizeof bot->server) && !gb__must_wait())
        gb__drop(bot);
}

static void gb__flush(gb_bot *bot) {
    long sent = bot->out.size ? (long)send(bot->socket, (char *)bot->out.data, (int)bot->out.size, GB__QUIETLY) : 0;
    if (sent >= 0) gb__discard(&bot->out, (size_t)sent);
    else if (!gb__must_wait()) gb__drop(bot);
}

/* Sends type, seq and session, and then the `count` fields in `fields`. */
static bool gb__send(gb_bot *bot, const char *type, const gb__bytes *fields, int count) {
    bool is_hello = fields == &bot->hello, is_state = fields == &bot->columns;
    if (bot->phase != GB__READY || bot->unanswered >= GB__MOST_UNANSWERED || bot->error[0]) return false;
    if (!is_hello && !bot->session[0]) return false;
    gb__bytes *out = &bot->out;
    size_t start = out->size;
    gb__tag(out, 2, 0, 8);
    gb__map(out, 3 + count + (is_state && bot->prev));
    gb__text(gb__text(out, "type"), type);
    gb__whole(gb__text(out, "seq"), ++bot->seq);
    gb__text(gb__text(out, "session"), is_hello ? NULL : bot->session);
    if (is_state && bot->prev) gb__whole(gb__text(out, "prev"), bot->prev);
    if (is_state) bot->prev = bot->seq;
    gb__put(out, fields->data, fields->size);
    uint64_t length = out->size - start - 9;
    for (int i = 0; i < 8; i++) out->data[start + 8 - (size_t)i] = (unsigned char)(length >> 8 * i);
    if (!bot->unanswered++) bot->heard = gb__now();
    gb__flush(bot);
    return true;
}

static gb__life **gb__find(gb_bot *bot, int id) {
    gb__life **link = &bot->buckets[(uint32_t)id * 2654435761u >> 21];
    while (*link && (*link)->id != id) link = &(*link)->next;
    return link;
}

static void gb__note(gb_bot *bot, gb__span reply) {
    gb__span type = gb__string(reply, "type"), value;
    if (bot->unanswered) bot->unanswered--;
    bot->heard = gb__now();
    if (gb__is(type, "error")) {
        gb__span code = gb__string(reply, "code"), message = gb__string(reply, "message");
        int length = (int)(message.end - message.at);
        if (gb__is(code, "unknown_session")) bot->session[0] = 0;
        else if (gb__is(code, "busy") || gb__is(code, "internal")) {
            bot->retry_at = bot->heard + 1;
            gb__warn(&bot->told_busy, "%.*s", (const char *)message.at, length);
        } else gb__fail(bot, "%.*s", (const char *)message.at, length);
        return;
    }
    bot->connected = !bot->error[0];
    bot->told_lost = false;
    value = gb__string(reply, "warning");
    bool told = value.at == value.end; /* the server does not repeat itself */
    gb__warn(&told, "%.*s", (const char *)value.at, (int)(value.end - value.at));
    value = gb__field(reply, "steps");
    if (value.at < value.end) bot->steps = gb__number(&value);
    if (gb__is(type, "welcome")) {
        value = gb__string(reply, "session");
        snprintf(bot->session, sizeof bot->session, "%.*s", (int)(value.end - value.at), value.at);
    }
    if (!gb__is(type, "action")) return;
    gb__span ids = gb__field(reply, "ids"), actions = gb__string(reply, "actions");
    long long bytes = 4 * bot->width;
    value = gb__field(reply, "seq");
    bot->answered = gb__number(&value);
    for (long long rows = gb__number(&ids); rows-- && actions.end - actions.at >= bytes; actions.at += bytes) {
        gb__life *life = *gb__find(bot, (int)gb__number(&ids));
        if (life && life->born <= bot->answered) memcpy(life->action, actions.at, (size_t)bytes);
    }
    value = gb__field(reply, "skill");
    if (value.at < value.end) bot->skill = gb__fraction(value);
    value = gb__field(reply, "faults");
    if (gb__number(&value)) {
        value = gb__string(value, "message");
        gb__warn(&bot->told_fault, "a row was skipped: %.*s", (const char *)value.at, (int)(value.end - value.at));
    }
}

static void gb__read_frames(gb_bot *bot) {
    gb__span left = {bot->in.data, bot->in.data + bot->in.size};
    if (bot->phase == GB__GREETING) {
        if (bot->in.size < 64) return;
        if (left.at[0] != 0xff) {
            gb__drop(bot);
            return;
        }
        left.at += 64;
        bot->phase = GB__HANDSHAKE;
    }
    while (left.end - left.at >= (left.at < left.end && *left.at & 2 ? 9 : 2)) {
        gb__span frame = left;
        int flags = (int)gb__take(&frame, 1);
        uint64_t size = gb__take(&frame, flags & 2 ? 8 : 1);
        if (size > (uint64_t)(frame.end - frame.at)) break;
        left.at = frame.end = frame.at + size;
        if (flags & 4) bot->phase = GB__READY;
        else if (!(flags & 1)) gb__note(bot, frame);
    }
    gb__discard(&bot->in, (size_t)(left.at - bot->in.data));
}

/* Moves the connection on by a step, waiting at most `seconds` for something to happen. */
static void gb__pump(gb_bot *bot, double seconds) {
    int milliseconds = seconds > 0 ? (int)(1000 * seconds) : 0;
    if (bot->error[0]) return;
    if (bot->socket == GB__NO_SOCKET && gb__now() >= bot->retry_at) gb__dial(bot);
    if (bot->socket == GB__NO_SOCKET) {
        if (milliseconds) gb__sleep(milliseconds);
        return;
    }
    struct pollfd watched = {bot->socket, (short)(bot->out.size ? POLLIN | POLLOUT : POLLIN), 0};
    if (gb__poll(&watched, 1, milliseconds) > 0) {
        size_t before = bot->in.size;
        long got = (long)recv(bot->socket, (char *)gb__grow(&bot->in, 65536), 65536, 0);
        bot->in.size = before + (size_t)(got > 0 ? got : 0);
        if (got > 0) gb__read_frames(bot);
        else if (!got || !gb__must_wait()) gb__drop(bot);
        gb__flush(bot);
    }
    double now = gb__now();
    if (!bot->session[0] && !bot->unanswered && now >= bot->retry_at)
        gb__send(bot, "hello", &bot->hello, GB__HELLO_FIELDS);
    if (bot->connected && bot->unanswered && !bot->lockstep && now - bot->heard > GB__SILENCE_SECONDS)
        gb__lose(bot);
}

static void gb__await_replies(gb_bot *bot, double until) {
    while (bot->unanswered && bot->connected && gb__now() < until) gb__pump(bot, until - gb__now());
}

/* Sends the columns and waits for their actions, through a restart of the server if need be. */
static void gb__exchange(gb_bot *bot) {
    long long before = bot->answered;
    bot->heard = gb__now();
    while (bot->answered == before && !bot->error[0]) {
        double patience = bot->phase == GB__READY ? GB__COMPILE_SECONDS : bot->seq ? GB__RETURN_SECONDS : GB__FIND_SECONDS;
        if (!bot->unanswered && gb__now() >= bot->retry_at) gb__send(bot, "state", &bot->columns, GB__STATE_COLUMNS);
        gb__pump(bot, 0.02);
        if (gb__now() - bot->heard > patience) gb__fail(bot, "gave up on the server at %.*s.", bot->address, -1);
    }
}

static void gb__write_settings(gb__bytes *to, const char *text) {
    int count = 0;
    size_t start = to->size;
    gb__map(to, 0);
    for (; text && *(text += strspn(text, " ")); count++) {
        size_t name = strcspn(text, "= "), all = strcspn(text, " "), equals = name < all;
        gb__chars(to, text, name);
        gb__chars(to, text + name + equals, all - name - equals);
        text += all;
    }
    to->data[start + 2] = (unsigned char)count;
}

static const char *gb__launched(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    return value && *value ? value : otherwise;
}

static void gb__write_hello(gb_bot *bot, const gb_options *given) {
    gb__bytes *to = &bot->hello;
    const char *seed = gb__launched("GAMEBOTS_SEED", NULL);
    gb__whole(gb__text(to, "protocol"), 1);
    gb__text(gb__text(to, "bot"), gb__launched("GAMEBOTS_BOT", given->name));
    gb__map(gb__text(to, "observation"), 2);
    gb__whole(gb__text(to, "size"), bot->size);
    gb__texts(gb__text(to, "names"), given->names, bot->size);
    gb__map(gb__text(to, "action"), 4);
    gb__list(gb__text(to, "low"), bot->continuous);
    for (int i = 0; i < bot->continuous; i++) gb__real(to, given->low[i]);
    gb__list(gb__text(to, "high"), bot->continuous);
    for (int i = 0; i < bot->continuous; i++) gb__real(to, given->high[i]);
    gb__list(gb__text(to, "choices"), bot->choice_count);
    for (int i = 0; i < bot->choice_count; i++) gb__whole(to, bot->choices[i]);
    gb__texts(gb__text(to, "names"), given->action_names, bot->width);
    gb__flag(gb__text(to, "learn"), strcmp(gb__launched("GAMEBOTS_LEARN", given->frozen ? "0" : "1"), "0") != 0);
    gb__flag(gb__text(to, "opponent"), given->opponent);
    gb__text(gb__text(to, "clock"), bot->lockstep ? "lockstep" : "realtime");
    gb__text(gb__text(to, "learner"), given->learner);
    gb__text(gb__text(to, "copy"), given->copy);
    gb__texts(gb__text(to, "parts"), given->parts, bot->part_count);
    gb__write_settings(gb__text(to, "settings"), given->settings);
    gb__text(to, "rate");
    if (given->rate != 0) gb__real(to, given->rate);
    else gb__text(to, NULL);
    gb__text(to, "seed");
    if (seed || given->seed) gb__whole(to, seed ? atoll(seed) : given->seed);
    else gb__text(to, NULL);
}

static bool gb__read_address(gb_bot *bot) {
    char host[64], extra;
    unsigned port;
    if (sscanf(bot->address, "tcp://%63[^:]:%5u%c", host, &port, &extra) != 2 || port > 65535) return false;
    bot->server.sin_family = AF_INET;
    bot->server.sin_port = htons((uint16_t)port);
    return inet_pton(AF_INET, strcmp(host, "localhost") ? host : "127.0.0.1", &bot->server.sin_addr) == 1;
}

gb_bot *gb_open(const gb_options *given) {
    gb_bot *bot = (gb_bot *)memset(gb__resize(NULL, sizeof *bot), 0, sizeof *bot);
    bool whole = (!given->continuous || (given->low && given->high)) && (!given->choice_count || given->choices)
                 && (!given->part_count || given->parts);
    bot->skill = 1;
    bot->part_count = given->part_count;
    bot->size = given->size;
    bot->continuous = given->continuous;
    bot->choice_count = given->choice_count;
    bot->width = bot->continuous + bot->choice_count;
    bot->every = given->every > 1 ? given->every : 1;
    bot->deadline = given->deadline != 0 ? given->deadline : 0.004;
    bot->launched = gb__launched("GAMEBOTS_CLOCK", NULL) != NULL;
    bot->lockstep = bot->launched ? !strcmp(getenv("GAMEBOTS_CLOCK"), "lockstep") : given->lockstep;
    bot->socket = GB__NO_SOCKET;
    bot->tidied = gb__now();
    bot->choices = (int *)gb__resize(NULL, sizeof(int) * (size_t)bot->choice_count);
    bot->idle = (float *)gb__resize(NULL, 4 * (size_t)bot->width);
    for (int i = 0; i < bot->choice_count; i++) bot->options += bot->choices[i] = whole ? given->choices[i] : 1;
    for (int i = 0; i < bot->width; i++) {
        bool bounded = whole && i < bot->continuous;
        bot->idle[i] = bounded && given->low[i] > 0 ? given->low[i] : bounded && given->high[i] < 0 ? given->high[i] : 0;
    }
    snprintf(bot->address, sizeof bot->address, "%s",
             gb__launched("GAMEBOTS_ADDRESS", given->address ? given->address : "tcp://127.0.0.1:5757"));
    if (!whole) gb__fail(bot, "%.*s", "continuous needs low and high, and each count needs its list.", -1);
    else if (!gb__read_address(bot))
        gb__fail(bot, "'%.*s' is not an address. Write it like tcp://127.0.0.1:5757.", bot->address, -1);
    else gb__write_hello(bot, given);
    gb__pump(bot, 0);
    return bot;
}

/* ---- Lives ---- */

static gb__life *gb__begin_life(gb_bot *bot, gb__life **link, int id) {
    gb__life *life = bot->spare;
    size_t row = 4 * (size_t)bot->width, head = sizeof *life + 8 * (size_t)bot->part_count;
    if (life) bot->spare = life->next;
    else life = (gb__life *)gb__resize(NULL, head + row * (1 + (size_t)bot->every));
    memset(life, 0, head);
    life->id = id;
    life->born = bot->seq + 1;
    life->parts = (double *)(life + 1);
    life->action = (float *)memcpy(life->parts + bot->part_count, bot->idle, row);
    life->applied = life->action + bot->width;
    return *link = life;
}

static void gb__end_life(gb_bot *bot, gb__life **link) {
    gb__life *life = *link;
    if (!life) return;
    *link = life->next;
    life->next = bot->spare;
    bot->spare = life;
}

static void gb__forget_lives(gb_bot *bot, double unseen_since) {
    for (int i = 0; i < GB__BUCKETS; i++)
        for (gb__life **link = &bot->buckets[i]; *link;)
            if ((*link)->seen < unseen_since) gb__end_life(bot, link);
            else link = &(*link)->next;
}

/* The mean of a continuous value over the frames, or the longest-held option of a choice. */
static float gb__blend(const gb_bot *bot, const gb__life *life, int column) {
    const float *held = life->applied + column;
    float longest = life->action[column];
    double sum = 0;
    for (int i = 0, most = 0; i < life->frames; i++) {
        int count = 1;
        sum += held[i * bot->width];
        for (int j = i + 1; column >= bot->continuous && j < life->frames; j++)
            count += held[j * bot->width] == held[i * bot->width];
        if (count > most) most = count, longest = held[i * bot->width];
    }
    return life->frames && column < bot->continuous ? (float)(sum / life->frames) : longest;
}

static void gb__write_flags(gb_bot *bot, const char *name, const bool *flags, int count) {
    gb__text(&bot->columns, name);
    if (flags) gb__list(&bot->columns, count);
    else gb__text(&bot->columns, NULL);
    for (int i = 0; flags && i < count; i++) gb__flag(&bot->columns, flags[bot->due[i]]);
}

static void gb__write_columns(gb_bot *bot, const gb_batch *batch, int count) {
    gb__bytes *to = &bot->columns;
    to->size = 0;
    gb__list(gb__text(to, "ids"), count);
    for (int i = 0; i < count; i++) gb__tag(to, 0xd2, (uint32_t)batch->ids[bot->due[i]], 4);
    gb__bin(gb__text(to, "obs"), count * bot->size);
    for (int i = 0; i < count; i++) gb__put(to, batch->obs + bot->due[i] * bot->size, 4 * (size_t)bot->size);
    gb__write_flags(bot, "terminated", batch->terminated, count);
    gb__write_flags(bot, "truncated", batch->truncated, count);
    gb__text(to, "mask");
    if (batch->mask) gb__list(to, count);
    else gb__text(to, NULL);
    for (int i = 0; batch->mask && i < count; i++) {
        gb__list(to, bot->options);
        for (int j = 0; j < bot->options; j++) gb__flag(to, batch->mask[bot->due[i] * bot->options + j]);
    }
    gb__bin(gb__text(to, "reward"), count);
    for (int i = 0; i < count; i++) gb__cell(to, (float)bot->rows[bot->due[i]]->reward);
    gb__text(to, "parts");
    if (bot->part_count) gb__bin(to, count * bot->part_count);
    else gb__text(to, NULL);
    for (int i = 0; i < count; i++)
        for (int part = 0; part < bot->part_count; part++) gb__cell(to, (float)bot->rows[bot->due[i]]->parts[part]);
    gb__text(to, "dt");
    if (batch->dt) gb__bin(to, count);
    else gb__text(to, NULL);
    for (int i = 0; batch->dt && i < count; i++) gb__cell(to, (float)bot->rows[bot->due[i]]->dt);
    gb__text(to, "skill");
    if (bot->has_skill && bot->wanted_skill >= 0) gb__real(to, bot->wanted_skill);
    else gb__text(to, bot->has_skill ? "auto" : NULL);
    gb__bin(gb__text(to, "applied"), count * bot->width);
    for (int i = 0; i < count; i++)
        for (int column = 0; column < bot->width; column++) gb__cell(to, gb__blend(bot, bot->rows[bot->due[i]], column));
    gb__list(gb__text(to, "human"), count);
    for (int i = 0; i < count; i++) {
        gb__life *life = bot->rows[bot->due[i]];
        gb__flag(to, 2 * life->human > life->frames);
        life->reward = life->dt = life->frames = life->human = 0;
        memset(life->parts, 0, 8 * (size_t)bot->part_count);
    }
}

/* A held choice may have become forbidden since it was made. */
static void gb__obey(const gb_bot *bot, float *picks, const bool *mask) {
    for (int i = 0; i < bot->choice_count; mask += bot->choices[i++]) {
        if (mask[(int)picks[i]]) continue;
        picks[i] = 0;
        for (int option = bot->choices[i]; option--;)
            if (mask[option]) picks[i] = (float)option;
    }
}

static bool gb__ends(const gb_batch *batch, int row) {
    return (batch->terminated && batch->terminated[row]) || (batch->truncated && batch->truncated[row]);
}

const float *gb_act_batch(gb_bot *bot, const gb_batch *batch) {
    double now = gb__now();
    size_t bytes = 4 * (size_t)bot->width;
    int due = 0;
    if (batch->rows > bot->room) {
        size_t room = (size_t)(bot->room = batch->rows);
        bot->rows = (gb__life **)gb__resize(bot->rows, room * sizeof *bot->rows);
        bot->due = (int *)gb__resize(bot->due, room * sizeof *bot->due);
        bot->actions = (float *)gb__resize(bot->actions, room * bytes);
    }
    bot->calls++;
    for (int row = 0; row < batch->rows; row++) {
        gb__life **link = gb__find(bot, batch->ids[row]), *life = *link;
        if (!life) {
            life = gb__begin_life(bot, link, batch->ids[row]);
            bot->due[due++] = row;
        } else if (life->call == bot->calls) {
            if (!bot->error[0]) gb__fail(bot, "%.*s", "ids repeats an id; give each agent its own.", -1);
        } else {
            life->reward += batch->reward ? batch->reward[row] : 0;
            life->dt += batch->dt ? batch->dt[row] : 0;
            for (int part = 0; batch->parts && part < bot->part_count; part++) {
                life->parts[part] += batch->parts[row * bot->part_count + part];
                life->reward += batch->reward ? 0 : batch->parts[row * bot->part_count + part];
            }
            life->human += batch->human && batch->human[row];
            memcpy(life->applied + life->frames++ * bot->width,
                   batch->applied ? batch->applied + row * bot->width : life->action, bytes);
            if (life->frames >= bot->every || gb__ends(batch, row)) bot->due[due++] = row;
        }
        life->seen = now;
        life->call = bot->calls;
        bot->rows[row] = life;
    }
    if (due) gb__write_columns(bot, batch, due);
    if (bot->lockstep) {
        if (due) gb__exchange(bot);
    } else {
        gb__pump(bot, 0);
        if (due && gb__send(bot, "state", &bot->columns, GB__STATE_COLUMNS)) gb__await_replies(bot, now + bot->deadline);
        else if (due) bot->prev = ++bot->seq; /* so that the next state's prev tells of the gap */
    }
    for (int row = 0; row < batch->rows; row++) {
        float *action = bot->rows[row]->action;
        if (batch->mask) gb__obey(bot, action + bot->continuous, batch->mask + row * bot->options);
        memcpy(bot->actions + row * bot->width, action, bytes);
        if (gb__ends(batch, row)) gb__end_life(bot, gb__find(bot, batch->ids[row]));
    }
    if (now - bot->tidied > GB__FORGET_SECONDS) {
        gb__forget_lives(bot, bot->tidied);
        bot->tidied = now;
    }
    return bot->actions;
}

const float *gb_act(gb_bot *bot, const float *obs, float reward, bool terminated) {
    int id = 0;
    gb_batch batch = {1, &id, obs, &reward, &terminated, NULL, NULL, NULL, NULL, NULL, NULL};
    return gb_act_batch(bot, &batch);
}

bool gb_result(gb_bot *bot, double result) {
    gb__bytes fields = {NULL, 0, 0};
    gb__real(gb__text(&fields, "result"), result);
    bool sent = gb__send(bot, "result", &fields, 1);
    free(fields.data);
    if (bot->lockstep) gb__await_replies(bot, gb__now() + GB__COMPILE_SECONDS);
    return sent;
}

void gb_set_skill(gb_bot *bot, double skill) {
    bot->has_skill = true;
    bot->wanted_skill = skill;
    if (!(skill >= 0 && skill <= 1) && skill != GB_AUTO_SKILL && !bot->error[0])
        gb__fail(bot, "%.*s", "skill must be from 0 to 1, or GB_AUTO_SKILL.", -1);
}

double gb_skill(const gb_bot *bot) { return bot->skill; }
bool gb_connected(const gb_bot *bot) { return bot->connected; }
bool gb_lockstep(const gb_bot *bot) { return bot->lockstep; }
long long gb_steps(const gb_bot *bot) { return bot->steps; }
const char *gb_error(const gb_bot *bot) { return bot->error[0] ? bot->error : NULL; }

void gb_close(gb_bot *bot) {
    gb__bytes fields = {NULL, 0, 0};
    gb__flag(gb__text(&fields, "save"), true);
    bot->lockstep = true; /* saving may take longer than a live game's server may be silent */
    if (bot->connected && gb__send(bot, "bye", &fields, 1)) gb__await_replies(bot, gb__now() + GB__SAVE_SECONDS);
    if (bot->socket != GB__NO_SOCKET) gb__hang_up(bot->socket);
    gb__forget_lives(bot, 1e300);
    for (gb__life *life; (life = bot->spare); free(life)) bot->spare = life->next;
    void *blocks[] = {fields.data, bot->hello.data, bot->columns.data, bot->out.data, bot->in.data, bot->choices,
                      bot->idle,   bot->rows,       bot->due,          bot->actions,  bot};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}
#endif
