"""Several channels as one, without losing what they share."""

import numpy as np

MEMORY = 0.8  # share of the evidence that is carried from one block to the next
OPPOSED = -0.5  # correlation below which a channel is taken to be wired backwards
DEAD = 1e-4  # power, relative to the strongest channel, below which a channel is left out
FADE = 512  # samples over which the mix changes


class Downmix:
    """The mean of the live channels, after turning over any that is wired backwards.

    The mix follows the recording, since a cable may be changed during a sitting.
    """

    def __init__(self, channels: int) -> None:
        self.covariance = np.zeros((channels, channels))
        self.weights: np.ndarray | None = None

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) to (samples,)."""
        if block.shape[1] == 1:
            return block[:, 0]
        centred = block[::7] - block[::7].mean(axis=0)
        self.covariance = MEMORY * self.covariance + centred.T @ centred
        earlier, self.weights = self.weights, self._weigh()
        mono = block @ self.weights
        if earlier is not None and (earlier != self.weights).any():
            head = block[:FADE]
            mono[:FADE] += head @ (earlier - self.weights) * np.linspace(1, 0, len(head))
        return mono

    def _weigh(self) -> np.ndarray:
        power = self.covariance.diagonal()
        strongest = power.argmax()
        live = power >= DEAD * power[strongest]
        opposed = self.covariance[strongest] < OPPOSED * np.sqrt(power * power[strongest])
        signs = np.where(opposed, -1, 1)
        return (live * signs * signs[live.argmax()] / live.sum()).astype(np.float32)
