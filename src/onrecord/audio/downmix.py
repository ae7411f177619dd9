"""Several channels as one, without losing what they share."""

import numpy as np

PART = 16_384  # samples for which the wiring is decided, at most
OPPOSED = 0.5  # correlation beyond which two channels are taken to carry one signal
DEAD = 1e-4  # power, relative to the strongest channel, below which a channel is left out
FADE = 512  # samples over which the mix changes


class Downmix:
    """The mean of the live channels, after turning over any that is wired backwards.

    The mix follows the recording, since a cable may be changed during a sitting.
    """

    def __init__(self, channels: int) -> None:
        self.signs = np.ones(channels)
        self.weights: np.ndarray | None = None

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) to (samples,)."""
        if block.shape[1] == 1:
            return block[:, 0]
        return np.concatenate([*map(self._mix, np.array_split(block, len(block) // PART + 1))])

    def _mix(self, part: np.ndarray) -> np.ndarray:
        earlier, self.weights = self.weights, self._weigh(part)
        mono = part @ self.weights
        if earlier is not None and (earlier != self.weights).any():
            head = part[:FADE]
            mono[:FADE] += head @ (earlier - self.weights) * np.linspace(1, 0, len(head))
        return mono

    def _weigh(self, part: np.ndarray) -> np.ndarray:
        some = part[::7].T.astype(float, order="C")
        some -= some.mean(axis=1, keepdims=True)
        covariance = some @ some.T
        power = covariance.diagonal()
        strongest = power.argmax()
        live = power >= DEAD * power[strongest]
        shared = covariance[strongest]
        clear = np.abs(shared) > OPPOSED * np.sqrt(power * power[strongest])
        signs = np.where(clear, np.sign(shared) * self.signs[strongest], self.signs)
        self.signs = signs * signs[0]
        return (live * self.signs / live.sum()).astype(np.float32)
