"""Sounds made from numbers. With no audio device, they are silent."""

from collections.abc import Mapping

import numpy as np
import pygame

from gamebots.arrays import Doubles
from gamebots_games.ui.hush import hushed

SAMPLE_RATE = 44_100


def tone(pitch: float, seconds: float, to: float | None = None, harsh: float = 0.0) -> Doubles:
    """A note that dies away, gliding `to` another pitch. `harsh` from 0 to 1 squares it off."""
    pitches = np.geomspace(pitch, to or pitch, int(seconds * SAMPLE_RATE))
    return _fading(np.tanh(np.sin(2 * np.pi * np.cumsum(pitches) / SAMPLE_RATE) * (1 + 8 * harsh)))


def noise(seconds: float, brightness: float = 4000) -> Doubles:
    """A burst that dies away, with little above `brightness` hertz."""
    samples = int(seconds * SAMPLE_RATE)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=samples))
    wave = np.fft.irfft(
        spectrum / (1 + (np.fft.rfftfreq(samples, 1 / SAMPLE_RATE) / brightness) ** 2), samples
    )
    return _fading(wave / np.abs(wave).max())


def mix(*waves: Doubles, gap: float = 0.0) -> Doubles:
    """Together, or each starting `gap` seconds after the last."""
    starts = [int(index * gap * SAMPLE_RATE) for index in range(len(waves))]
    mixed = np.zeros(max(start + len(wave) for start, wave in zip(starts, waves, strict=True)))
    for start, wave in zip(starts, waves, strict=True):
        mixed[start : start + len(wave)] += wave
    return mixed / max(np.abs(mixed).max(), 1.0)


def chime(*pitches: float) -> Doubles:
    return mix(*(0.6 * tone(pitch, 0.35) for pitch in pitches), gap=0.09)


def _fading(wave: Doubles) -> Doubles:
    """The quick rise and the fall to nothing keep both ends from clicking."""
    left = np.linspace(1, 0, len(wave))
    return wave * left**3 * np.minimum(np.arange(len(wave)) / 60, 1)


class Speaker:
    def __init__(self) -> None:
        self.on = True
        self._sounds: dict[str, pygame.mixer.Sound] = {}
        try:
            with hushed():
                pygame.mixer.init(SAMPLE_RATE, -16, 2, 512, allowedchanges=0)
            pygame.mixer.set_num_channels(24)
        except pygame.error, NotImplementedError:
            self.present = False
        else:
            self.present = True

    def add(self, waves: Mapping[str, Doubles]) -> None:
        if self.present:
            for name, wave in waves.items():
                samples = (np.clip(wave, -1, 1) * 20_000).astype(np.int16)
                self._sounds[name] = pygame.mixer.Sound(buffer=np.repeat(samples, 2).tobytes())

    def play(self, name: str, volume: float = 1.0, pan: float = 0.0) -> None:
        """`pan` runs from -1 on the left to 1 on the right."""
        if self.present and self.on and (channel := self._sounds[name].play()):
            channel.set_volume(volume * min(1 - pan, 1), volume * min(1 + pan, 1))
