"""A point from toss to call, frame by frame, over an array of matches."""

import math

from gamebots.arrays import Array, Bytes, Floats, Ints
from gamebots.chance import Stream, between, normal
from gamebots.compiled import kernel
from gamebots.game import GOING, OUTSIDE, TERMINATED
from gamebots_games.tennis.ball import fly, mark
from gamebots_games.tennis.court import (
    FOLLOW_THROUGH_FRAMES,
    FRAMES_PER_DECISION,
    HALF_LENGTH,
    READY_DEPTH,
    ROOM_X,
    ROOM_Y,
    SERVE_HEIGHT,
    TOSS_FRAMES,
)
from gamebots_games.tennis.rewards import FOR_POINT, reward_position, reward_running, reward_stroke
from gamebots_games.tennis.scoring import award_point
from gamebots_games.tennis.scripts import decide, feed
from gamebots_games.tennis.senses import is_incoming, observe
from gamebots_games.tennis.state import (
    ACES,
    BRISK_DRILL,
    CALM_DRILL,
    DOUBLE_FAULTS,
    ENDED,
    ERRORS,
    FLIGHT,
    FLYING,
    POINT,
    SHOTS,
    TOSS,
    WINNERS,
    Call,
    Record,
)
from gamebots_games.tennis.strokes import run, strike, swings

_NONE, _IN, _OUT, _NET, _FAULT, _DOUBLE_FAULT, _ACE, _WINNER = map(int, Call)


@kernel(exact=True)
def _hold_ball(match: Record, server: Record) -> None:
    """The toss: up from the hand, and a little way down to the racket."""
    ball, done = match.ball, match.age / TOSS_FRAMES
    ball.x, ball.y = server.x, server.y + 0.3 * server.facing
    ball.z = SERVE_HEIGHT + (1.0 - done) * (4.0 * done - 1.5)
    ball.vx = ball.vy = ball.vz = ball.spin = 0.0
    ball.bounces = 0


@kernel(exact=True)
def _stand(player: Record, across: float, depth: float) -> None:
    player.x, player.y = across * player.facing, -depth * player.facing
    player.vx = player.vy = 0.0


@kernel(exact=True)
def _serving_side(pair: Array) -> float:
    """1 for the right, from which the first point of a game is served."""
    return 1.0 - 2.0 * ((pair[0].points + pair[1].points) % 2)


@kernel(exact=True)
def _prepare_serve(match: Record, pair: Array) -> None:
    match.phase, match.hitter, match.age, match.strokes = TOSS, match.server, 0, 0
    pair[match.server].earned = 0.0
    _stand(pair[match.server], 0.9 * _serving_side(pair), HALF_LENGTH + 0.2)


@kernel(exact=True)
def _begin_point(match: Record, pair: Array, rng: Stream) -> None:
    if match.over:
        match.over = 0
        match.server = match.first_server = 1 - match.first_server
        for player in pair:
            player.games = 0
            for i in range(len(player.tallies)):
                player.tallies[i] = 0
    match.clock = match.faults = 0
    for player in pair:
        player.tiredness = player.earned = player.to_meet = player.to_ready = 0.0
        player.misread, player.whim = normal(rng), between(rng, -1.0, 1.0)
    if match.drill:
        if match.drill == BRISK_DRILL:
            _stand(pair[0], between(rng, -1.0, 1.0), READY_DEPTH + between(rng, -0.5, 0.5))
        _stand(pair[1], 0.0, HALF_LENGTH)
        match.phase, match.hitter, match.age, match.strokes = FLIGHT, 1, 0, 1
        feed(match, pair[1], rng)
    else:
        _stand(pair[1 - match.server], 2.6 * _serving_side(pair), READY_DEPTH)
        _prepare_serve(match, pair)
        _hold_ball(match, pair[match.server])


@kernel(exact=True)
def _judge(match: Record, near: Record) -> int:
    """The call on the ball in flight, if it is due."""
    ball = match.ball
    serve = match.strokes == 1 and not match.drill
    returned = match.drill != 0 and match.hitter == 0
    landed = ball.bounces + ball.netted > 0 or (returned and match.drill != CALM_DRILL)
    if match.margin < 0.0:
        if not landed:
            return _NONE
        if serve:
            return _DOUBLE_FAULT if match.faults else _FAULT
        return _NET if match.probe.netted else _OUT
    if returned:
        return _IN if landed else _NONE
    gone = abs(ball.y) > ROOM_Y + 1.5 or (match.drill != 0 and ball.y < near.y - 2.0)
    if ball.bounces > 1 or (ball.bounces == 1 and gone):
        return _ACE if serve else _WINNER
    return _NONE


@kernel(exact=True)
def _settle(match: Record, pair: Array) -> None:
    """Act on a call."""
    reward_running(match, pair)
    call, hitter = match.call, pair[match.hitter]
    if call == _FAULT:
        match.faults = 1
        _prepare_serve(match, pair)
        return
    match.phase = ENDED
    match.winner = match.hitter if match.margin >= 0.0 else 1 - match.hitter
    if match.drill:
        return
    if match.strokes == 1:
        hitter.tallies[ACES if call == _ACE else DOUBLE_FAULTS] += 1
    else:
        hitter.tallies[WINNERS if call == _WINNER else ERRORS] += 1
    winner, loser = pair[match.winner], pair[1 - match.winner]
    winner.rewards[POINT] += FOR_POINT
    loser.rewards[POINT] -= FOR_POINT
    award_point(match, winner, loser)


@kernel(exact=True)
def _play_frame(match: Record, pair: Array, scripts: Ints, rng: Stream) -> None:
    for seat in range(1 if match.drill else 2):
        if scripts[seat] != OUTSIDE and match.clock % FRAMES_PER_DECISION == 0:
            decide(match, pair[seat], pair[1 - seat], is_incoming(match, seat), scripts[seat])
        if match.phase != TOSS or seat != match.server:
            run(pair[seat], match.hitter == seat and match.age < FOLLOW_THROUGH_FRAMES)
    match.clock += 1
    match.age += 1

    if match.phase == TOSS:
        seat = match.server
        _hold_ball(match, pair[seat])
        match.event, strikes = FLYING, match.age == TOSS_FRAMES
    else:
        seat = 1 - match.hitter
        match.event = fly(match.ball)[0]
        # A serve must bounce before it is returned, and the machine has no racket.
        allowed = seat == 0 if match.drill else match.strokes > 1 or match.ball.bounces > 0
        strikes = (
            allowed and match.margin >= 0.0 and match.ball.bounces < 2 and swings(pair[seat], match.ball)
        )
    if strikes:
        reward_running(match, pair)
        player, opponent = pair[seat], pair[1 - seat]
        strike(match, player, rng)
        mark(match, player.facing, match.phase == TOSS)
        match.phase, match.hitter, match.age = FLIGHT, seat, 0
        match.strokes += 1
        player.struck = 1
        player.tallies[SHOTS] += 1
        opponent.misread, opponent.whim = normal(rng), between(rng, -1.0, 1.0)
        reward_stroke(match, player, opponent)
    match.call = _judge(match, pair[0]) if match.phase == FLIGHT else _NONE
    if match.call != _NONE:
        _settle(match, pair)


@kernel(exact=True)
def advance(
    matches: Array, players: Array, scripts: Ints, rngs: Stream, actions: Floats, frames: int,
    obs: Floats, reward: Floats, ending: Bytes, score: Floats, parts: Floats,
) -> None:  # fmt: skip
    """Play up to that many frames of each match, or begin its next point if the last has ended.

    `players` and `scripts` have two columns. The other arrays have a row for both seats or for seat 0.
    """
    seats = len(obs) // len(matches)
    for index in range(len(matches)):
        match, pair = matches[index], players[index]
        for seat in range(2):
            player = pair[seat]
            player.struck = 0
            for i in range(len(player.rewards)):
                player.rewards[i] = 0
            if seat < seats and scripts[index, seat] == OUTSIDE:
                for i in range(len(player.action)):
                    value = actions[index * seats + seat, i]
                    player.action[i] = 0.0 if math.isnan(value) else min(1.0, max(-1.0, value))
        beginning = match.phase == ENDED
        if beginning:
            match.call, match.event = _NONE, FLYING
            _begin_point(match, pair, rngs[index])
        else:
            for _ in range(frames):
                if match.phase != ENDED:
                    _play_frame(match, pair, scripts[index], rngs[index])
        reward_running(match, pair)
        reward_position(match, pair)
        for seat in range(seats):
            player, row = pair[seat], index * seats + seat
            total = 0.0
            for i in range(len(player.rewards)):
                if beginning:
                    player.rewards[i] = 0
                parts[row, i] = player.rewards[i]
                total += player.rewards[i]
            reward[row] = total
            ending[row] = TERMINATED if match.phase == ENDED else GOING
            score[row] = match.phase == ENDED and match.winner == seat
            observe(match, player, pair[1 - seat], seat, obs[row])
            player.place[0], player.place[1] = 0.5 + 0.5 * player.x / ROOM_X, 0.5 + 0.5 * player.y / ROOM_Y
