"""Notices what each frame of a match changed, and turns it into sparks, sounds and news."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamebots_games.arena import state
from gamebots_games.arena.grid import relative
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.state import Record
from gamebots_games.arena.view.art import FLARE, SMOKE
from gamebots_games.ui.sound import Speaker, chime, mix, noise, tone

_LONG_AGO = -10_000


@dataclass
class Puff:
    """A sprite that swells and fades."""

    sprite: int
    x: float
    y: float
    height: float
    size: float
    frames: int
    age: int = 0

    @property
    def spent(self) -> float:
        return self.age / self.frames

    @property
    def width(self) -> float:
        return self.size * (0.45 + 0.55 * math.sqrt(self.spent))


class Kill(NamedTuple):
    clock: int
    killer: int
    victim: int


def add_sounds(speaker: Speaker) -> None:
    speaker.add(
        {
            "rifle": 0.6 * mix(noise(0.14, 3000), tone(420, 0.1, to=70, harsh=0.4)),
            "launch": 0.7 * mix(noise(0.5, 900), tone(110, 0.3, to=260)),
            "blast": mix(noise(0.9, 260), tone(90, 0.6, to=30)),
            "step": 0.5 * noise(0.09, 300),
            "hit": 0.45 * tone(1500, 0.06),
            "hurt": 0.7 * tone(150, 0.2, to=70, harsh=0.7),
            "kill": chime(784, 1175),
            "death": 0.7 * tone(330, 0.8, to=45, harsh=0.5),
            "item": 0.6 * chime(523, 784),
            "end": chime(392, 523, 659, 784),
        }
    )


class Happenings:
    """For one match. Each `since_` array holds, per seat, the frames since that last happened."""

    def __init__(self, game: Deathmatch, speaker: Speaker) -> None:
        self.game, self.speaker = game, speaker
        self.puffs: list[Puff] = []
        self.kills: deque[Kill] = deque(maxlen=5)
        self.latest_kills: list[Kill] = []  # those of the last frame
        self._since = np.full((game.seats, len(state.TALLY_NAMES)), -_LONG_AGO)
        self.since_kill, self.since_death, self.since_shot, self.since_hit = self._since.T[:4]
        self.since_hurt, self.since_item = self._since.T[state.TAKEN :]
        self._tallies, self._fuses = game.tallies.copy(), game.rockets[0]["fuse"].copy()

    def follow(self, listener: Record) -> None:
        """Call after each frame."""
        game, clock = self.game, int(self.game.matches["clock"][0])
        players, risen = game.players[0], game.tallies > self._tallies
        self._tallies[:] = game.tallies
        self._since += 1
        self._since[risen] = 0
        for puff in self.puffs:
            puff.age += 1
        self.puffs = [puff for puff in self.puffs if puff.spent < 1]
        for seat in risen[:, state.SHOTS].nonzero()[0]:
            self._shot(players[seat], listener)
        victims = players[risen[:, state.DEATHS]]
        self.latest_kills = [Kill(clock, int(victim.attacker), int(victim.seat)) for victim in victims]
        self.kills += self.latest_kills
        for victim in victims:
            self._burst(victim, 1.3, listener)
        for rocket in game.rockets[0][self._fuses > 0]:
            if not rocket.fuse:
                self._burst(rocket, 1.5 * state.BLAST_RADIUS, listener)
            elif clock % 3 == 0 and math.hypot(rocket.x - listener.x, rocket.y - listener.y) > 1:
                self.puffs.append(Puff(SMOKE, rocket.x, rocket.y, 0.42, 0.22, 24))
        self._fuses[:] = game.rockets[0]["fuse"]
        for player in players[(players["seat"] * 5 + clock) % 20 == 0]:
            if player.alive and math.hypot(player.vx, player.vy) > state.QUIET_SPEED:
                self._sound("step", player, listener, state.FOOTSTEPS_CARRY)
        felt = {
            "hit": state.HITS,
            "hurt": state.TAKEN,
            "kill": state.KILLS,
            "death": state.DEATHS,
            "item": state.ITEMS,
        }
        for name, tally in felt.items():
            if risen[listener.seat, tally]:
                self.speaker.play(name)

    def _shot(self, shooter: Record, listener: Record) -> None:
        self._sound("launch" if shooter.weapon else "rifle", shooter, listener, state.GUNFIRE_CARRIES)
        flares = [(0.45, 0.4, 5)] if shooter.seat != listener.seat else []
        if shooter.weapon == state.RIFLE:
            flares.append((shooter.reach - 0.06, 0.3, 9))
            if shooter.seat != listener.seat:
                flares += [(along, 0.06, 4) for along in np.arange(0.8, shooter.reach - 0.6, 0.5)]
        for along, size, frames in flares:
            x, y = shooter.x + shooter.cos * along, shooter.y + shooter.sin * along
            self.puffs.append(Puff(FLARE, x, y, 0.42 + 0.11 * (shooter.seat == listener.seat), size, frames))

    def _burst(self, at: Record, size: float, listener: Record) -> None:
        self.puffs += [Puff(SMOKE, at.x, at.y, 0.55, 0.8 * size, 45), Puff(FLARE, at.x, at.y, 0.45, size, 20)]
        self._sound("blast", at, listener, state.GUNFIRE_CARRIES)

    def _sound(self, name: str, at: Record, listener: Record, carries: float) -> None:
        _, right, distance = relative(listener, float(at.x), float(at.y))
        if distance < carries:
            self.speaker.play(name, 0.8 * (1 - distance / carries) ** 2, 0.85 * right / distance)
