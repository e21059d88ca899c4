"""The players and the ball machine."""

import math
from dataclasses import dataclass

import pygame
from pygame import Vector2, Vector3

from gamebots_games.tennis.court import FRAME, REACH, RUN_SPEED, TOSS_FRAMES
from gamebots_games.tennis.state import TOSS, Record
from gamebots_games.tennis.view.camera import Camera
from gamebots_games.ui.canvas import Colour

_FINENESS = 3
_SWING_FRAMES = 20
_HALF_WIDTH, _TALL, _BELOW = 1.7, 3.1, 0.45  # the room that a figure needs, in metres


@dataclass(frozen=True)
class Kit:
    shirt: Colour
    shorts: str
    skin: str
    hair: str
    robot: bool = False


class _Sketch:
    """Draws in metres from a figure's feet, larger than needed so that edges come out smooth."""

    def __init__(self, metre: float) -> None:
        self._size = int(2 * _HALF_WIDTH * metre) + 1, int((_TALL + _BELOW) * metre) + 1
        self._metre = metre * _FINENESS
        self._surface = pygame.Surface(Vector2(self._size) * _FINENESS, pygame.SRCALPHA)

    def _at(self, spot: Vector3) -> Vector2:
        return Vector2(_HALF_WIDTH + spot.x, _TALL - spot.z - 0.35 * spot.y) * self._metre

    def blob(self, colour: str | Colour, spot: Vector3, radius: float) -> None:
        pygame.draw.circle(self._surface, colour, self._at(spot), radius * self._metre)

    def shape(self, colour: str | Colour, spots: list[Vector3], edge: float = 0.0) -> None:
        width = math.ceil(edge * self._metre)
        pygame.draw.polygon(self._surface, colour, [self._at(spot) for spot in spots], width)

    def limb(self, colour: str | Colour, start: Vector3, end: Vector3, thick: float, thin: float) -> None:
        a, b = self._at(start), self._at(end)
        side = Vector2(0, self._metre).rotate((b - a).as_polar()[1])
        corners = [a + side * thick, b + side * thin, b - side * thin, a - side * thick]
        pygame.draw.polygon(self._surface, colour, corners)
        self.blob(colour, start, thick)
        self.blob(colour, end, thin)

    def stamp(self, surface: pygame.Surface, feet: tuple[float, float]) -> None:
        corner = Vector2(feet) - Vector2(_HALF_WIDTH, _TALL) * self._metre / _FINENESS
        surface.blit(pygame.transform.smoothscale(self._surface, self._size), corner)


class Athlete:
    """Follows a player of the rules, and walks wherever the rules move them at once."""

    def __init__(self, player: Record, seat: int, kit: Kit) -> None:
        self._player, self._seat, self._kit = player, seat, kit
        self.place = Vector2(player.x, player.y)
        self._last, self._lag, self._velocity = self.place.copy(), Vector2(), Vector2()
        self._stride, self._time = 0.0, 17.0 * seat
        self._racket = Vector3(0.3 * player.facing, 0.4 * player.facing, 1.3)  # its head, from the feet
        self._free_hand = Vector3(0, 0, 1)
        self._swing, self._contact = _SWING_FRAMES, Vector3()

    def strike(self, ball: Record) -> None:
        self._swing = 0
        self._contact = Vector3(ball.x - self.place.x, ball.y - self.place.y, ball.z)
        self._racket = self._contact.copy()

    def update(self, match: Record, incoming: bool) -> None:
        player, before = self._player, self.place
        now = Vector2(player.x, player.y)
        if now.distance_to(self._last) > 2 * RUN_SPEED * FRAME:
            self._lag += self._last - now
        self._lag *= 0.86
        self._last, self.place = now, now + self._lag
        self._velocity = self._velocity.lerp((self.place - before) / FRAME, 0.25)
        self._stride += 3.0 * min(self._velocity.length(), 1.3 * RUN_SPEED) * FRAME
        self._time += FRAME
        self._swing += 1
        racket, free_hand = self._pose(match, incoming)
        self._racket = self._racket.lerp(racket, 0.55 if self._swing < _SWING_FRAMES else 0.22)
        self._free_hand = self._free_hand.lerp(free_hand, 0.25)

    def _pose(self, match: Record, incoming: bool) -> tuple[Vector3, Vector3]:
        """Where the racket's head and the free hand want to be."""
        ball, facing = match.ball, self._player.facing
        balance = Vector3(-0.45 * facing, 0.2 * facing, 1.05 + 0.08 * math.sin(self._stride))
        if self._swing < _SWING_FRAMES:
            done = min(1.0, 1.6 * self._swing / _SWING_FRAMES)
            side = math.copysign(1.0, self._contact.x)
            finish = Vector3(-0.75 * side, 0, 0.7 if self._contact.z > 2 else 1.95)
            return self._contact.lerp(finish, done) + Vector3(
                0, facing * math.sin(math.pi * done), 0
            ), balance
        if match.phase == TOSS and match.server == self._seat:
            if match.age == 0:
                return Vector3(0.6 * facing, 0.3 * facing, 0.7), Vector3(-0.05 * facing, 0.3 * facing, 1.12)
            if match.age > TOSS_FRAMES - 7:
                return Vector3(0.1 * facing, 0.2 * facing, 2.7), balance
            return Vector3(0.7 * facing, -0.5 * facing, 2.0), Vector3(-0.12 * facing, 0.2 * facing, 2.05)
        wait = (self.place.y - ball.y) / ball.vy if incoming and ball.vy else math.inf
        if -0.2 < wait < 0.65:
            across = ball.x + ball.vx * wait - self.place.x
            side = math.copysign(1.0, across + 0.15 * facing)
            if wait < 0.09:
                return Vector3(side * min(max(abs(across), 0.5), REACH), 0, min(ball.z, 2.6)), balance
            return Vector3(0.95 * side, -0.7 * facing, 1.35), balance
        return Vector3(0.55 * facing, 0.45 * facing, 1.45), balance

    def draw(self, surface: pygame.Surface, camera: Camera) -> None:
        sketch, kit, facing = _Sketch(camera.scale(self.place.y)), self._kit, self._player.facing
        pace = min(1.0, self._velocity.length() / RUN_SPEED)
        heading = Vector3(self._velocity.x, self._velocity.y, 0) / max(self._velocity.length(), 2.5)
        bob = 0.04 * pace * math.cos(2 * self._stride) + 0.012 * math.sin(5 * self._time)
        hips = Vector3(0, 0, 0.9 + bob - 0.25 * max(0.0, 0.9 - self._racket.z))
        neck = hips + Vector3(0.16 * heading.x + 0.12 * self._racket.x, 0.1 * heading.y, 0.56)
        right = Vector3(facing, 0, 0)

        for side in (-1, 1):
            phase = self._stride + side * math.pi / 2
            hip = hips + right * 0.09 * side
            foot = right * side * (0.26 - 0.15 * pace) + heading * 0.45 * math.sin(phase)
            foot.y *= 0.6
            foot.z = 0.06 + 0.26 * pace * max(0.0, math.cos(phase))
            knee = hip.lerp(foot, 0.5) + heading * 0.14 + right * side * 0.06 * (1 - pace)
            sketch.limb(kit.skin, hip, knee, 0.085, 0.068)
            sketch.limb(kit.skin, knee, foot, 0.068, 0.045)
            sketch.limb("#f4f6f8", foot.lerp(knee, 0.25), foot, 0.052, 0.05)
            sketch.limb("#f4f6f8", foot, foot + heading * 0.09 + right * side * 0.05, 0.062, 0.055)
            sketch.limb(kit.shorts, hip, hip.lerp(knee, 0.55), 0.11, 0.1)

        # The near player is seen from behind, so their arms are on the far side of the body.
        if facing > 0:
            self._draw_arms(sketch, neck, right)
        chest, waist = neck - Vector3(0, 0, 0.07), hips + Vector3(0, 0, 0.04)
        sketch.shape(
            kit.shirt,
            [chest - right * 0.22, chest + right * 0.22, waist + right * 0.18, waist - right * 0.18],
        )
        sketch.limb(kit.skin, neck, neck + Vector3(0, 0, 0.1), 0.055, 0.05)
        sketch.limb(kit.shirt, chest - right * 0.16, chest + right * 0.16, 0.085, 0.085)
        self._draw_head(sketch, neck + Vector3(0.03 * heading.x, 0, 0.2))
        if facing < 0:
            self._draw_arms(sketch, neck, right)
        sketch.stamp(surface, camera.at(*self.place))

    def _draw_head(self, sketch: _Sketch, head: Vector3) -> None:
        kit, up, across = self._kit, Vector3(0, 0, 1), Vector3(0.1, 0, 0)
        sketch.blob(kit.skin, head, 0.125)
        if kit.robot:
            sketch.limb(kit.skin, head, head + up * 0.24, 0.015, 0.015)
            sketch.blob(kit.shirt, head + up * 0.26, 0.04)
            sketch.limb(kit.skin, head - across * 0.3, head + across * 0.3, 0.14, 0.14)
            if self._player.facing < 0:
                sketch.limb(kit.hair, head - across * 0.7, head + across * 0.7, 0.035, 0.035)
            return
        sketch.blob(kit.hair, head + up * 0.035, 0.128)
        if self._player.facing < 0:
            sketch.blob(kit.skin, head - up * 0.025, 0.105)
        sketch.limb("#f4f6f8", head + up * 0.04 - across, head + up * 0.04 + across, 0.026, 0.026)

    def _draw_arms(self, sketch: _Sketch, neck: Vector3, right: Vector3) -> None:
        kit, head = self._kit, self._racket
        shoulders = [neck + right * 0.2 * side - Vector3(0, 0, 0.08) for side in (1, -1)]
        # The racket points away from the belly, and the arm makes up the rest.
        shaft = head - Vector3(neck.x, 0, 0.85 + 0.3 * max(0.0, head.z - 1))
        shaft /= max(shaft.length(), 0.01)
        grip = head - shaft * 0.5
        for shoulder, hand, side in zip(shoulders, (grip, self._free_hand), (1, -1), strict=True):
            slack = max(0.0, 0.62 - shoulder.distance_to(hand))
            elbow = shoulder.lerp(hand, 0.5) + (right * side - Vector3(0, 0, 0.8)) * 0.55 * slack
            sketch.limb(kit.skin, shoulder, elbow, 0.055, 0.048)
            sketch.limb(kit.skin, elbow, hand, 0.048, 0.042)
            sketch.limb(kit.shirt, shoulder, shoulder.lerp(elbow, 0.45), 0.072, 0.064)
        flat = Vector3(shaft.x, 0, shaft.z + 0.35 * shaft.y)
        wide = Vector3(0, 0, 0.145).rotate_y_rad(-math.atan2(flat.z, flat.x))
        turns = [math.tau * step / 16 for step in range(16)]
        rim = [head + flat * 0.2 * math.cos(turn) + wide * math.sin(turn) for turn in turns]
        sketch.limb("#1b2030", grip, head - shaft * 0.2, 0.024, 0.018)
        sketch.shape((235, 240, 245, 110), rim)
        sketch.shape("#ffd84d", rim, edge=0.035)


def draw_machine(surface: pygame.Surface, camera: Camera, machine: Record, ball: Record) -> None:
    sketch = _Sketch(camera.scale(machine.y))
    for x in (-0.42, 0.42):
        sketch.limb("#11151f", Vector3(x, 0, 0.12), Vector3(x, 0, 0.3), 0.1, 0.1)
    for step in range(9):
        sketch.blob("#dff04a", Vector3(0.1 * step - 0.4, 0, 1.55 + 0.07 * (step % 2)), 0.075)
    for colour, bottom, top, low, high in (
        ("#9fb0c4", 0.3, 0.52, 1.15, 1.55),
        ("#e2574c", 0.42, 0.36, 0.2, 1.2),
    ):
        corners = ((-bottom, low), (bottom, low), (top, high), (-top, high))
        sketch.shape(colour, [Vector3(x, 0, z) for x, z in corners])
    muzzle = Vector3(0.5 * ball.vx / max(abs(ball.vy), 10.0), 0, 0.9)
    sketch.blob("#f4f6f8", muzzle, 0.21)
    sketch.blob("#11151f", muzzle, 0.15)
    sketch.stamp(surface, camera.at(machine.x, machine.y))
